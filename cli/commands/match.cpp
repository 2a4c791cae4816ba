
#include <format>
#include "command.h"
#include "unmix/io.h"
#include "unmix/stability.h"

namespace unmix::cli {
namespace {

class MatchCommand final : public Command {
 public:
  void declare_arguments(Arguments& arguments) override {
    arguments.add_positional("FIRST", first_path_, "A model.json");
    arguments.add_positional("SECOND", second_path_, "A second model.json with the same channels");
    arguments.add_enum_option("--by", "WHAT", "Matching criterion", criterion_);
  }

  ExitCode run(Console& console) override {
    const Model first = load_model(first_path_, console.get_execution()).model;
    const Model second = load_model(second_path_, console.get_execution()).model;
    const std::vector<Match> matches = match_components(first, second, criterion_);
    Json list = Json::make_array();
    console.print_line("first second   sources  patterns");
    for (const Match& match : matches) {
      console.print_line(std::format("{:5} {:6} {:9.3f} {:9.3f}", match.first, match.second,
                                     match.source_correlation, match.pattern_correlation));
      list.push_back(Json()
                         .set("first", match.first)
                         .set("second", match.second)
                         .set("source_correlation", match.source_correlation)
                         .set("pattern_correlation", match.pattern_correlation));
    }
    console.get_json().set("matches", list);
    return ExitCode::success;
  }

 private:
  std::filesystem::path first_path_;
  std::filesystem::path second_path_;
  MatchBy criterion_ = MatchBy::sources;
};

}  // namespace

std::unique_ptr<Command> make_match_command() { return std::make_unique<MatchCommand>(); }

}  // namespace unmix::cli
