// The commands that take a model and a recording: apply, clean and export.
#include <set>

#include "command.h"
#include "input_options.h"
#include "unmix/io.h"
#include "unmix/workflow.h"

namespace unmix::cli {
namespace {

class ModelCommand : public Command {
 public:
  void declare_arguments(Arguments& arguments) final {
    arguments.add_positional("MODEL", model_path_, "A model.json, or its directory");
    declare_command_options(arguments);
    arguments.require_option("--output");
    input_.declare_arguments(arguments);
  }

  ExitCode run(Console& console) final {
    const Result result = load_model(model_path_, console.get_execution());
    const Dataset dataset = input_.open_dataset(console, &result);
    std::vector<std::filesystem::path> inputs = dataset.get_paths();
    inputs.insert(inputs.end(), {model_path_, model_path_ / "model.json"});
    Outputs outputs(inputs, console.get_execution());
    write_outputs(result, dataset, outputs, console);
    console.commit_outputs(outputs);
    return ExitCode::success;
  }

 protected:
  virtual void declare_command_options(Arguments& arguments) = 0;
  virtual void write_outputs(const Result& result, const Dataset& dataset, Outputs& outputs,
                             Console& console) = 0;

  void declare_filtered_flag(Arguments& arguments) {
    arguments.add_flag("--filtered", "Filter the data first, as it was for the fit", filtered_);
  }

  [[nodiscard]] ModelInput prepare_input(const Result& result, const Dataset& dataset,
                                         Console& console) const {
    if (filtered_ && result.model.filters.empty())
      console.print_note("The fit used no filter, so none is applied.");
    ModelInput model_input = make_model_input(result, dataset, filtered_, console.get_execution());
    console.get_json()
        .set("n_samples", model_input.recording->n_samples())
        .set("n_channels", model_input.recording->n_channels());
    return model_input;
  }

  std::filesystem::path output_path;

 private:
  std::filesystem::path model_path_;
  InputOptions input_;
  bool filtered_ = false;
};

class ApplyCommand final : public ModelCommand {
  void declare_command_options(Arguments& arguments) override {
    arguments.add_option("-o,--output", "OUT",
                         "Output file; for audio, a directory receives one file per source",
                         output_path);
    declare_filtered_flag(arguments);
    arguments.add_flag("--log-likelihood", "Write each sample's log-likelihood, not the sources",
                       writes_log_likelihood_);
  }

  void write_outputs(const Result& result, const Dataset& dataset, Outputs& outputs,
                     Console& console) override {
    const Execution execution = console.get_execution();
    const RecordingPtr signals =
        centre_model_input(result, prepare_input(result, dataset, console), execution);
    console.print_notes(writes_log_likelihood_
                            ? dataset.write_derived_signals(log_likelihood(result.model, signals),
                                                            output_path, outputs, execution)
                            : write_sources(dataset, transform(result.model, signals), output_path,
                                            outputs, execution));
  }

  bool writes_log_likelihood_ = false;
};

class CleanFileCommand final : public ModelCommand {
  void declare_command_options(Arguments& arguments) override {
    arguments.add_option("-o,--output", "OUT",
                         "Output file, or a directory that receives each input under its file name",
                         output_path);
    arguments.add_custom_option("--remove", "LIST",
                                "Zero-based component indices, such as 0,3,10-12; or none",
                                [this](const std::string& text) { add_components(text); });
    declare_filtered_flag(arguments);
  }

  void add_components(const std::string& text) {
    for (const std::string& part : split_list(text == "none" ? "" : text)) {
      std::uint16_t first = 0;
      std::uint16_t last = 0;
      parse_value(part.substr(0, part.find('-', 1)), first);
      parse_value(part.substr(part.find('-', 1) + 1), last);
      if (last < first) throw OptionError("the end of a range must not be less than its start");
      for (Index component = first; component <= last; ++component) components_.insert(component);
    }
  }

  void write_outputs(const Result& result, const Dataset& dataset, Outputs& outputs,
                     Console& console) override {
    const std::vector<Index> removed(components_.begin(), components_.end());
    console.print_notes(write_cleaned(result, dataset, prepare_input(result, dataset, console),
                                      removed, output_path, outputs, console.get_execution()));
    if (removed.empty())
      console.print_note("No component was removed; specify components with --remove.");
    console.get_json().set("removed", removed);
  }

  std::set<Index> components_;
};

class ExportCommand final : public ModelCommand {
  void declare_command_options(Arguments& arguments) override {
    arguments.add_option("-o,--output", "DIR",
                         "Output directory for icaweights.txt and related files", output_path);
  }

  void write_outputs(const Result& result, const Dataset& dataset, Outputs& outputs,
                     Console&) override {
    export_for_eeglab(result, dataset, output_path, outputs);
  }
};

}  // namespace

std::unique_ptr<Command> make_apply_command() { return std::make_unique<ApplyCommand>(); }
std::unique_ptr<Command> make_clean_command() { return std::make_unique<CleanFileCommand>(); }
std::unique_ptr<Command> make_export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace unmix::cli
