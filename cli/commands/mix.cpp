#include "unmix/mix.h"

#include <format>
#include "command.h"
#include "input_options.h"
#include "unmix/io.h"
#include "unmix/signals.h"
#include "unmix/workflow.h"

namespace unmix::cli {
namespace {

class MixCommand final : public Command {
 public:
  void declare_arguments(Arguments& arguments) override {
    arguments.add_option("-o,--output", "OUT",
                         "Output file for the mixture; the extension selects the format",
                         output_path_);
    arguments.require_option("--output");
    arguments.add_option("--matrix-output", "FILE",
                         "Output file for the mixing matrix (default: OUT's name with _mixing.csv)",
                         matrix_output_path_);
    arguments.add_option("--matrix", "FILE", "Mixing matrix, channels x sources (default: random)",
                         matrix_path_);
    arguments.add_option("--mixtures", "N", "Output channel count (default: one per source)",
                         options_.n_channels);
    arguments.add_option("--seed", "S", "Random seed of the mixing matrix (default: 0)",
                         options_.seed);
    arguments.add_option("--peak", "X", "Scale the mixture to this peak (default: 0.9 for audio)",
                         options_.peak);
    input_.declare_arguments(arguments, "The sources: every signal of every file");
  }

  ExitCode run(Console& console) override {
    std::vector<RecordingPtr> parts;
    std::vector<std::filesystem::path> inputs = {matrix_path_};
    Index max_sample_count = 0;
    for (InputOptions file_input = input_; const auto& path : input_.paths) {
      file_input.paths = {path};
      const Dataset dataset = file_input.open_dataset(console);
      max_sample_count = std::max(
          max_sample_count,
          parts.emplace_back(dataset.get_recording(dataset.select_channels()))->n_samples());
      std::ranges::copy(dataset.get_paths(), std::back_inserter(inputs));
    }
    const RecordingPtr sources = concatenate_channels(parts);
    if (sources->n_samples() < max_sample_count) {
      console.print_note(std::format(
          "The sources are truncated to the shortest input's {} samples.", sources->n_samples()));
    }
    if (!matrix_path_.empty()) options_.mixing = read_matrix(matrix_path_, console.get_execution());
    options_.execution = console.get_execution();
    const Mixture mixture = mix(sources, options_);

    Outputs outputs(inputs, console.get_execution());
    write_recording(mixture.recording, output_path_, outputs, console.get_execution());
    if (matrix_output_path_.empty() && output_path_ != "-") {
      matrix_output_path_ =
          output_path_.parent_path() / (output_path_.stem().string() + "_mixing.csv");
    }
    if (!matrix_output_path_.empty()) write_matrix(mixture.mixing, matrix_output_path_, outputs);
    console.get_json()
        .set("n_samples", sources->n_samples())
        .set("mixing", view_rows(mixture.mixing));
    console.commit_outputs(outputs);
    return ExitCode::success;
  }

 private:
  InputOptions input_;
  MixOptions options_;
  std::filesystem::path output_path_;
  std::filesystem::path matrix_path_;
  std::filesystem::path matrix_output_path_;
};

}  // namespace

std::unique_ptr<Command> make_mix_command() { return std::make_unique<MixCommand>(); }

}  // namespace unmix::cli
