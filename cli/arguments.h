// Declares a command's arguments. Confines CLI11, which is slow to compile, to arguments.cpp.
#pragma once

#include <charconv>
#include <concepts>
#include <filesystem>
#include <format>
#include <functional>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "unmix/options.h"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's own.
class App;
}

namespace unmix::cli {

std::string join_with_commas(const std::ranges::range auto& strings) {
  return strings | std::views::join_with(std::string_view(", ")) | std::ranges::to<std::string>();
}

/// Parses `text` into `value`. Throws an `OptionError` that states the violated constraint.
inline void parse_value(std::string_view text, std::string& value) { value = text; }
void parse_value(std::string_view text, std::filesystem::path& value);
void parse_value(std::string_view text, double& value);

template <std::integral T>
void parse_value(std::string_view text, T& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::result_out_of_range) throw OptionError("the integer is out of range");
  if (error != std::errc{} || end != text.data() + text.size() || text.starts_with('-')) {
    throw OptionError("expected a non-negative integer");
  }
}

template <class T>
void parse_value(std::string_view text, std::optional<T>& value) {
  parse_value(text, value.emplace());
}

/// Splits `text` at commas, trims whitespace and drops empty items.
std::vector<std::string> split_list(std::string_view text);

/// Appends to `values`, so that the option can be repeated.
template <class T>
void parse_value(std::string_view text, std::vector<T>& values) {
  for (const std::string& part : split_list(text)) parse_value(part, values.emplace_back());
}

/// Every object passed by reference must outlive parsing.
class Arguments {
 public:
  using ValueParser = std::function<void(const std::string&)>;

  explicit Arguments(CLI::App& app) : app_(&app) {}

  /// Sets the --help heading of subsequently declared options to `title`.
  void begin_group(std::string title) {
    group_ = std::move(title);
    recorded_tokens_ = nullptr;
  }

  /// Positional arguments are required.
  void add_positional(const std::string& name, std::filesystem::path& value,
                      const std::string& help);
  void add_positional(const std::string& name, std::vector<std::filesystem::path>& values,
                      const std::string& help);

  /// `names` is a comma-separated list, such as "-o,--output".
  void add_flag(const std::string& names, const std::string& help, std::function<void()> callback);
  void add_flag(const std::string& names, const std::string& help, bool& target,
                bool value = true) {
    add_flag(names, help, [&target, value] { target = value; });
  }

  /// Calls `parser` for each occurrence of the option. An `Error` from it is rethrown as
  /// `OptionError`.
  void add_custom_option(const std::string& names, const std::string& placeholder,
                         const std::string& help, ValueParser parser);

  template <class T>
  void add_option(const std::string& names, const std::string& placeholder, const std::string& help,
                  T& value) {
    add_custom_option(names, placeholder, help,
                      [&value](const std::string& text) { parse_value(text, value); });
  }

  /// The help text lists the enumerators, and the initial `value` as the default.
  template <class Enum>
  void add_enum_option(const std::string& names, const std::string& placeholder,
                       std::string_view description, Enum& value) {
    add_custom_option(names, placeholder,
                      std::format("{}: {} (default: {})", description,
                                  join_with_commas(get_enum_names<Enum>()), to_string(value)),
                      [&value](const std::string& text) { value = parse_enum<Enum>(text); });
  }

  /// Marks the previously declared option `name` as required.
  void require_option(const std::string& name);

  /// Options declared before the next `begin_group` append their name and value to `tokens` when
  /// parsed.
  void record_options(std::vector<std::string>& tokens) { recorded_tokens_ = &tokens; }

 private:
  CLI::App* app_;
  std::string group_ = "Options";
  std::vector<std::string>* recorded_tokens_ = nullptr;
};

}  // namespace unmix::cli
