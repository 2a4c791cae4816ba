#include "arguments.h"

#include <CLI/CLI.hpp>
#include <cmath>
#include <format>
#include <sstream>

#include "command.h"

namespace unmix::cli {
namespace {

std::string get_long_name(const std::string& names) { return names.substr(names.rfind(',') + 1); }

}  // namespace

void parse_value(std::string_view text, std::filesystem::path& value) {
  if (text.empty()) throw OptionError("expected a file or directory path");
  value = text;
}

void parse_value(std::string_view text, double& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value)) {
    throw OptionError("expected a finite number, such as 0.5");
  }
}

std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> parts = CLI::detail::split(std::string(text), ',');
  for (std::string& part : parts) CLI::detail::trim(part);
  std::erase(parts, "");
  return parts;
}

void Arguments::add_positional(const std::string& name, std::filesystem::path& value,
                               const std::string& help) {
  const auto store_value = [&value](const CLI::results_t& texts) {
    value = texts.front();
    return true;
  };
  app_->add_option(name, store_value, help)->required();
}

void Arguments::add_positional(const std::string& name, std::vector<std::filesystem::path>& values,
                               const std::string& help) {
  const auto store_values = [&values](const CLI::results_t& texts) {
    values.assign(texts.begin(), texts.end());
    return true;
  };
  app_->add_option(name, store_values, help)->required()->expected(1, -1)->allow_extra_args();
}

void Arguments::add_flag(const std::string& names, const std::string& help,
                         std::function<void()> callback) {
  const auto handle_flag = [name = get_long_name(names), recorded_tokens = recorded_tokens_,
                            on_given = std::move(callback)] {
    if (recorded_tokens != nullptr) recorded_tokens->push_back(name);
    on_given();
  };
  app_->add_flag_callback(names, handle_flag, help)->group(group_);
}

void Arguments::add_custom_option(const std::string& names, const std::string& placeholder,
                                  const std::string& help, ValueParser parser) {
  const auto parse_occurrences = [name = get_long_name(names), recorded_tokens = recorded_tokens_,
                                  parser = std::move(parser)](const CLI::results_t& texts) {
    for (const std::string& text : texts) {
      if (recorded_tokens != nullptr) recorded_tokens->insert(recorded_tokens->end(), {name, text});
      try {
        parser(text);
      } catch (const Error& error) {
        // Library messages already contain the option name, without dashes, and the value.
        const std::string prefixed_message = std::format("--{}", error.what());
        if (prefixed_message.starts_with(std::format("{}: '{}'", name, text)))
          throw OptionError(prefixed_message);
        throw OptionError(std::format("{} '{}': {}", name, text, error.what()));
      }
    }
    return true;
  };
  app_->add_option(names, parse_occurrences, help)
      ->type_name(placeholder)
      ->take_all()
      ->group(group_);
}

void Arguments::require_option(const std::string& name) { app_->get_option(name)->required(); }

std::unique_ptr<Command> parse_command_line(int argc, const char* const* argv, Console& console) {
  CLI::App app("Separates mixed signals by independent component analysis.", "unmix");
  app.set_version_flag("--version", std::format("unmix {}", get_version()));
  app.get_formatter()->label("Subcommands", "Commands");
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.require_subcommand(0, 1);
  std::unique_ptr<Command> command;
  const auto register_command = [&](const char* name, const char* help,
                                    std::unique_ptr<Command> (*factory)()) {
    CLI::App* const subcommand = app.add_subcommand(name, help)->group("Commands");
    // Only the selected command declares its options, which reduces startup time.
    subcommand->preparse_callback([&, subcommand, factory](std::size_t) {
      Arguments arguments(*subcommand);
      command = factory();
      command->declare_arguments(arguments);
      console.declare_arguments(arguments);
    });
  };
#define UNMIX_REGISTER_COMMAND(name, help) register_command(#name, help, make_##name##_command);
  UNMIX_COMMANDS(UNMIX_REGISTER_COMMAND)
#undef UNMIX_REGISTER_COMMAND
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    console.print_text(text.str());
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw OptionError(std::format("{}; see --help", error.what()));
  }
  if (!command) throw OptionError(std::format("a command is required.\n\n{}", app.help()));
  return command;
}

}  // namespace unmix::cli
