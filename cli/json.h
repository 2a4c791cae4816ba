// A JSON value for --json. Confines nlohmann-json, which is slow to compile, to json.cpp.
#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <ranges>
#include <string>
#include <string_view>

#include "unmix/types.h"

namespace unmix::cli {

/// Numbers, strings and ranges of them convert implicitly; convert a matrix with `view_rows`.
/// Non-finite numbers are serialised as null. Copies share the underlying value.
class Json {
 public:
  /// An empty object.
  Json();
  static Json make_array();
  static Json parse(std::string_view text);

  Json(bool value);
  Json(double value);
  Json(std::int64_t value);
  Json(std::string_view text);
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const std::filesystem::path& path) : Json(path.string()) {}
  Json(Rows<const double> rows);
  Json(Rows<double> rows) : Json(Rows<const double>(rows)) {}

  template <std::integral T>
  Json(T value) : Json(static_cast<std::int64_t>(value)) {}

  template <std::ranges::range List>
  Json(const List& values) : Json(make_array()) {
    for (const auto& value : values) push_back(value);
  }

  /// Requires an object. Keys are stored in insertion order.
  Json& set(const std::string& key, const Json& value);
  /// Requires an array.
  Json& push_back(const Json& value);

  [[nodiscard]] std::string to_string() const;

 private:
  std::shared_ptr<nlohmann::ordered_json> value_;
};

}  // namespace unmix::cli
