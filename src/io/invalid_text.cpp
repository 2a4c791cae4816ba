#include <nlohmann/json.hpp>

#include "io/text.h"

namespace unmix {

std::string replace_invalid_bytes(std::string_view text) {
  using Json = nlohmann::json;
  return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace unmix
