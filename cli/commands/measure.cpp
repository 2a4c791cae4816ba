
#include <algorithm>
#include <cmath>
#include <format>
#include <span>

#include "command.h"
#include "input_options.h"
#include "unmix/fit.h"
#include "unmix/io.h"
#include "unmix/measures.h"
#include "unmix/workflow.h"

namespace unmix::cli {
namespace {

/// Limits text output only; --json contains all pairs.
constexpr std::size_t kMaxListedPairs = 10;

constexpr std::string_view kNegentropyPrefix = "negentropy_";

std::vector<std::string> get_channel_labels(const Recording& recording) {
  std::vector<std::string> names;
  for (const Channel& channel : recording.info().channels) {
    names.push_back(channel.name.empty() ? std::to_string(names.size()) : channel.name);
  }
  return names;
}

void print_channel_measures(Console& console, const std::vector<std::string>& names,
                            const std::vector<Measure>& measures) {
  const std::size_t width =
      std::clamp<std::size_t>(std::ranges::max(names, {}, &std::string::size).size(),
                              std::string_view("channel").size(), 32);
  std::string group_header = std::format("{:{}}", "", width);
  std::string header = std::format("{:<{}}", "channel", width);
  for (const Measure& measure : measures) {
    const bool is_negentropy = measure.name.starts_with(kNegentropyPrefix);
    header +=
        std::format(" {:>9}", measure.name.substr(is_negentropy ? kNegentropyPrefix.size() : 0));
    if (!is_negentropy) group_header += std::format(" {:9}", "");
  }
  console.print_line(group_header + "   negentropy, by:");
  console.print_line(header);
  for (Index channel = 0; channel < std::ssize(names); ++channel) {
    std::string line = std::format("{:<{}}", names[channel], width);
    for (const Measure& measure : measures) {
      const double value = measure.values[channel];
      if (std::isnan(value)) {
        line += "  constant";
        break;
      }
      line +=
          std::abs(value) < 1000 ? std::format(" {:9.4f}", value) : std::format(" {:9.3g}", value);
    }
    console.print_line(line);
  }
}

void print_top_pairs(Console& console, const std::vector<std::string>& names,
                     Rows<const double> information) {
  struct Pair {
    double information;
    Index first;
    Index second;
  };
  std::vector<Pair> pairs;
  for (Index first = 0; first < information.n_rows; ++first) {
    for (Index second = first + 1; second < information.n_columns; ++second) {
      pairs.push_back({information.row(first)[second], first, second});
    }
  }
  if (pairs.empty()) return;
  console.print_line(pairs.size() > kMaxListedPairs ? "Of the most dependent pairs:"
                                                    : "Of each pair:");
  const std::span listed(pairs.data(), std::min(pairs.size(), kMaxListedPairs));
  std::ranges::partial_sort(pairs, pairs.begin() + std::ssize(listed), std::greater{},
                            &Pair::information);
  for (const auto& [mutual_information, first, second] : listed) {
    console.print_line(
        std::format("  {:.4f}  {} and {}", mutual_information, names[first], names[second]));
  }
}

void print_measurements(Console& console, const Recording& recording) {
  const Measurements measurements = compute_measurements(recording, console.get_execution());
  const std::vector<std::string> names = get_channel_labels(recording);
  console.get_json().set("channels", names).set("n_samples", measurements.n_samples);
  for (const Measure& channel_measure : measurements.channels)
    console.get_json().set(channel_measure.name, channel_measure.values);
  console.get_json()
      .set("pairwise_mutual_information", view_rows(measurements.pairwise_mutual_information))
      .set("mutual_information", measurements.mutual_information);

  console.print_line(
      std::format("Measured on {} of {} samples. Entropy and information are in nats.",
                  measurements.n_samples, recording.n_samples()));
  console.print_line("");
  print_channel_measures(console, names, measurements.channels);
  console.print_line("");
  console.print_line(
      std::format("Mutual information of all: {:.4f}", measurements.mutual_information));
  print_top_pairs(console, names, view_rows(measurements.pairwise_mutual_information));
  if (std::isinf(measurements.mutual_information)) {
    console.print_note(
        "The mutual information is infinite: a combination of the channels is constant or "
        "discrete.");
  }
}

class MeasureCommand final : public Command {
 public:
  void declare_arguments(Arguments& arguments) override {
    arguments.add_option("--model", "MODEL",
                         "Measure this model's sources, and its goodness of fit", model_path_);
    arguments.add_option("--mixing", "FILE",
                         "The true mixing matrix, channels x sources, for the model's Amari error",
                         mixing_path_);
    input_.declare_arguments(arguments);
    input_.declare_channel_selection(arguments);
  }

  ExitCode run(Console& console) override {
    if (mixing_path_ && !model_path_) throw OptionError("--mixing requires --model");
    if (model_path_ &&
        !(input_.channel_selection.include.empty() && input_.channel_selection.exclude.empty())) {
      throw OptionError(
          "--channels and --exclude cannot be combined with --model, which determines the "
          "channels");
    }
    if (model_path_) {
      measure_model(console);
    } else {
      const Dataset dataset = input_.open_dataset(console);
      print_measurements(console,
                         *dataset.get_recording(dataset.select_channels(input_.channel_selection)));
    }
    return ExitCode::success;
  }

 private:
  void measure_model(Console& console) const {
    const Result result = load_model(*model_path_, console.get_execution());
    const Dataset dataset = input_.open_dataset(console, &result);
    const Model& model = result.model;
    const std::vector<Index> channels = dataset.match_channels(model.channels);
    const RecordingPtr recording = centre_model_input(
        result, {channels, dataset.get_recording(channels), dataset.get_file_ranges(channels)},
        console.get_execution());
    const double amari =
        mixing_path_
            ? amari_error(model.unmixing, read_matrix(*mixing_path_, console.get_execution()))
            : 0;
    const double likelihood = mean_log_likelihood(model, *recording, console.get_execution());
    const double reduction =
        mutual_information_reduction(model.unmixing, *recording, console.get_execution());
    print_measurements(console, *transform(model, recording));
    console.get_json()
        .set("log_likelihood", likelihood)
        .set("mutual_information_reduction", reduction);
    console.print_line("");
    console.print_line(std::format("Log-likelihood of a sample: {:.4f}", likelihood));
    console.print_line(std::format("Mutual information removed: {:.4f}", reduction));
    if (!mixing_path_) return;
    console.get_json().set("amari_error", amari);
    console.print_line(std::format("Amari error x 100: {:.3f}", 100 * amari));
  }

  InputOptions input_;
  std::optional<std::filesystem::path> model_path_;
  std::optional<std::filesystem::path> mixing_path_;
};

}  // namespace

std::unique_ptr<Command> make_measure_command() { return std::make_unique<MeasureCommand>(); }

}  // namespace unmix::cli
