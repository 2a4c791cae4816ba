#include "command.h"
#include "input_options.h"

namespace unmix::cli {
namespace {

class ConvertCommand final : public Command {
 public:
  void declare_arguments(Arguments& arguments) override {
    arguments.add_option("-o,--output", "OUT", "Output file; the extension selects the format",
                         output_path_);
    arguments.require_option("--output");
    input_.declare_arguments(arguments);
    input_.declare_channel_selection(arguments);
  }

  ExitCode run(Console& console) override {
    const Dataset dataset = input_.open_dataset(console);
    Outputs outputs(dataset.get_paths(), console.get_execution());
    console.print_notes(dataset.convert_format(input_.channel_selection, output_path_, outputs,
                                               console.get_execution()));
    console.commit_outputs(outputs);
    return ExitCode::success;
  }

 private:
  InputOptions input_;
  std::filesystem::path output_path_;
};

}  // namespace

std::unique_ptr<Command> make_convert_command() { return std::make_unique<ConvertCommand>(); }

}  // namespace unmix::cli
