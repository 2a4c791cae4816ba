
#include <format>
#include "command.h"
#include "fit_arguments.h"
#include "input_options.h"
#include "print_stability.h"
#include "unmix/io.h"
#include "unmix/report.h"
#include "unmix/stability.h"

namespace unmix::cli {
namespace {

Json findings_to_json(const std::vector<Finding>& findings) {
  Json list = Json::make_array();
  for (const Finding& finding : findings) {
    Json samples = Json::make_array();
    for (const Range& range : finding.samples) {
      samples.push_back(Json().set("begin", range.begin).set("end", range.end));
    }
    list.push_back(Json()
                       .set("kind", to_string(finding.kind))
                       .set("message", finding.message)
                       .set("channels", finding.channels)
                       .set("components", finding.components)
                       .set("samples", samples));
  }
  return list;
}

void print_result(const Result& result, Console& console) {
  const Model& model = result.model;
  const Summary& summary = result.summary;
  console.print_line(std::format(
      "Found {} in {} x {}.", format_count(model.n_components(), "component"),
      format_count(model.n_channels(), "channel"), format_count(summary.n_samples, "sample")));
  console.print_line(describe_termination(summary, to_string(summary.method)));
  for (const Finding& finding : result.findings) {
    finding.is_suggestion() ? console.print_line(finding.message)
                            : console.print_warning(finding.message);
  }
  console.get_json()
      .set("method", to_string(summary.method))
      .set("converged", summary.converged)
      .set("termination_reason", to_string(summary.termination_reason))
      .set("n_iterations", summary.n_iterations)
      .set("gradient", summary.gradient)
      .set("tolerance", summary.tolerance)
      .set("n_samples", summary.n_samples)
      .set("n_channels", model.n_channels())
      .set("n_components", model.n_components())
      .set("channels", model.channels)
      .set("explained_variance_ratio", model.explained_variance_ratio)
      .set("findings", findings_to_json(result.findings));
}

class FitCommand final : public Command {
 public:
  void declare_arguments(Arguments& arguments) override {
    arguments.add_option("-o,--output", "DIR", "Output directory (default: unmix-out)",
                         output_directory_);
    arguments.add_option(
        "--sources", "FORMAT",
        "Format of the sources, such as npy, csv or vhdr, or none (default: depends on the input)",
        sources_format_);
    arguments.add_flag("--filtered", "Write the sources of the filtered data", filtered_);
    arguments.add_flag("--no-report", "Don't write report.html", writes_report_, false);
    input_.declare_arguments(arguments);
    input_.declare_channel_selection(arguments);
    fit_arguments_.declare_arguments(arguments);
  }

  ExitCode run(Console& console) override {
    fit_arguments_.load_files(console.get_execution());
    fit_arguments_.plan.choice = input_.channel_selection;
    const Dataset dataset = input_.open_dataset(console);
    std::vector<std::filesystem::path> inputs = dataset.get_paths();
    inputs.insert(inputs.end(), {fit_arguments_.start_path, fit_arguments_.mask_path});
    Outputs outputs(inputs, console.get_execution());
    outputs.claim_directory(output_directory_, "fit");
    // Create the outputs first, so that an unwritable path fails before a long fit.
    OutputFile& model_file = outputs.create(output_directory_ / "model.json");
    OutputFile* const report_file =
        writes_report_ ? &outputs.create(output_directory_ / "report.html") : nullptr;
    const std::filesystem::path sources_path = get_sources_path(dataset);
    outputs.validate_path(sources_path);

    const DatasetFit fitted = fit_dataset(dataset, fit_arguments_.plan, make_options(console));
    const Result& result = fitted.result;
    print_result(result, console);
    print_stability(result, console);
    if (fit_arguments_.prints_interference) {
      print_interference(expected_interference(result, fitted.recording, console.get_execution()),
                         console);
    }
    for (const std::string& note : fitted.notes) console.print_line(note);
    console.get_json().set("filters", Json()
                                          .set("highpass", result.model.filters.highpass)
                                          .set("lowpass", result.model.filters.lowpass)
                                          .set("notches", result.model.filters.notches));

    model_file.write(model_to_json(result));
    if (report_file != nullptr) {
      console.print_progress("rendering the report");
      report_file->write(render_report(fitted, dataset, console));
    }
    if (!sources_path.empty()) {
      console.print_progress("writing the sources");
      const RecordingPtr signals = centre_model_input(
          result, make_model_input(result, dataset, filtered_, console.get_execution()),
          console.get_execution());
      console.print_notes(write_sources(dataset, transform(result.model, signals), sources_path,
                                        outputs, console.get_execution()));
    }
    console.commit_outputs(outputs);
    return result.summary.converged ? ExitCode::success : ExitCode::not_converged;
  }

 private:
  [[nodiscard]] Options make_options(Console& console) const {
    Options options = fit_arguments_.options;
    options.execution = console.get_execution();
    options.on_iteration = [&console, count = 0](const Iteration& iteration) mutable {
      console.print_progress(std::format("iteration {}: gradient {:.2g} on {} samples, {:.1f} s",
                                         count++, iteration.gradient, iteration.n_samples,
                                         iteration.seconds));
    };
    options.on_run = [&console](int n_done, int n_runs) {
      console.print_progress(std::format("run {} of {}", n_done, n_runs));
    };
    return options;
  }

  [[nodiscard]] std::string render_report(const DatasetFit& fitted, const Dataset& dataset,
                                          const Console& console) const {
    ReportOptions options{
        .leave_out = fitted.leave_out,
        .clean = CleanCommand{.model = output_directory_ / "model.json",
                              .inputs = {input_.paths.begin(), input_.paths.end()},
                              .options = input_.recorded_tokens,
                              .output = output_directory_ / get_default_clean_path(dataset)},
        .notes = dataset.get_notes(),
        .execution = console.get_execution()};
    options.notes.insert(options.notes.end(), fitted.notes.begin(), fitted.notes.end());
    return fit_report(fitted.result, fitted.recording, options);
  }

  [[nodiscard]] std::filesystem::path get_sources_path(const Dataset& dataset) const {
    if (sources_format_ == "none") return {};
    if (sources_format_.empty()) return output_directory_ / get_default_sources_path(dataset);
    const auto path = (output_directory_ / "sources").replace_extension(sources_format_);
    check_writable(path, dataset.get_recording(dataset.select_channels(input_.channel_selection))
                             ->info()
                             .sampling_rate);
    return path;
  }

  InputOptions input_;
  FitArguments fit_arguments_;
  std::filesystem::path output_directory_ = "unmix-out";
  std::string sources_format_;
  bool filtered_ = false;
  bool writes_report_ = true;
};

}  // namespace

std::unique_ptr<Command> make_fit_command() { return std::make_unique<FitCommand>(); }

}  // namespace unmix::cli
