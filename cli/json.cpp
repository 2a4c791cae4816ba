#include "json.h"

#include <nlohmann/json.hpp>
#include <span>

namespace unmix::cli {

using Value = nlohmann::ordered_json;

Json::Json() : value_(std::make_shared<Value>(Value::object())) {}
Json::Json(bool value) : value_(std::make_shared<Value>(value)) {}
Json::Json(double value) : value_(std::make_shared<Value>(value)) {}
Json::Json(std::int64_t value) : value_(std::make_shared<Value>(value)) {}
Json::Json(std::string_view text) : value_(std::make_shared<Value>(text)) {}

Json::Json(Rows<const double> rows) : Json(make_array()) {
  for (Index row = 0; row < rows.n_rows; ++row) push_back(std::span(rows.row(row), rows.n_columns));
}

Json Json::make_array() {
  Json json;
  *json.value_ = Value::array();
  return json;
}

Json Json::parse(std::string_view text) {
  Json json;
  *json.value_ = Value::parse(text);
  return json;
}

Json& Json::set(const std::string& key, const Json& value) {
  (*value_)[key] = *value.value_;
  return *this;
}

Json& Json::push_back(const Json& value) {
  value_->push_back(*value.value_);
  return *this;
}

std::string Json::to_string() const {
  return value_->dump(2, ' ', false, Value::error_handler_t::replace);
}

}  // namespace unmix::cli
