
#include <format>
#include "command.h"
#include "unmix/report.h"

namespace unmix::cli {
namespace {

class DemoCommand final : public Command {
 public:
  void declare_arguments(Arguments& arguments) override {
    arguments.add_option("-o,--output", "DIR",
                         "Output directory for demo.html (default: unmix-demo)", output_directory_);
  }

  ExitCode run(Console& console) override {
    const Demo demo = run_demo(console.get_execution());
    console.print_line(
        "A sine and a square wave were mixed into two channels, then recovered from those:");
    console.print_line("");
    console.print_line("  method                  iterations  correlation  Amari error x 100");
    Json scores = Json::make_array();
    for (const DemoScore& score : demo.scores) {
      console.print_line(std::format("  {:<22}  {:>10}  {:>11.4f}  {:>17.2f}", score.method,
                                     score.n_iterations, score.correlation,
                                     100 * score.amari_error));
      scores.push_back(Json()
                           .set("method", score.method)
                           .set("iterations", score.n_iterations)
                           .set("correlation", score.correlation)
                           .set("amari_error", score.amari_error));
    }
    console.get_json().set("scores", scores);
    console.print_line("");
    console.print_line("Open the page in a browser to see how and why it works.");
    Outputs outputs({}, console.get_execution());
    outputs.write(output_directory_ / "demo.html", demo.page);
    console.commit_outputs(outputs);
    return ExitCode::success;
  }

 private:
  std::filesystem::path output_directory_ = "unmix-demo";
};

}  // namespace

std::unique_ptr<Command> make_demo_command() { return std::make_unique<DemoCommand>(); }

}  // namespace unmix::cli
