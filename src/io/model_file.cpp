
#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <nlohmann/json.hpp>

#include "io/bytes.h"
#include "io/model_fields.h"
#include "unmix/io.h"

namespace unmix {
namespace model_file {
namespace {

using Json = nlohmann::ordered_json;

template <class T>
concept List = std::ranges::range<T> && !std::same_as<T, std::string> && !std::same_as<T, Matrix>;

template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;

template <class T>
Json encode_value(const T& value) {
  if constexpr (Optional<T>) {
    return value ? encode_value(*value) : Json();
  } else if constexpr (std::same_as<T, char>) {
    return std::string(1, value);
  } else if constexpr (std::same_as<T, double>) {
    // JSON has no literals for NaN and infinity. Python's float() and JavaScript's Number() parse
    // these strings.
    if (std::isnan(value)) return "NaN";
    if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
    return value;
  } else if constexpr (std::integral<T> || std::same_as<T, std::string>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return to_string(value);
  } else if constexpr (std::same_as<T, Matrix>) {
    Json rows = Json::array();
    for (Index row = 0; row < value.rows(); ++row) {
      rows.push_back(encode_value(std::span(view_rows(value).row(row), value.cols())));
    }
    return rows;
  } else if constexpr (List<T>) {
    Json list = Json::array();
    for (const auto& entry : value) list.push_back(encode_value(entry));
    return list;
  } else {
    Json object = Json::object();
    auto write_field = [&](const char* key, const auto& field) {
      object[key] = encode_value(field);
    };
    visit_fields(value, write_field);
    return object;
  }
}

void check_field(bool condition, std::string_view key, std::string_view requirement) {
  if (!condition) throw InputError(std::format("\"{}\" {}", key, requirement));
}

double decode_number(const Json& json, std::string_view key) {
  if (json.is_number()) return json.get<double>();
  if (json == "NaN") return std::numeric_limits<double>::quiet_NaN();
  check_field(json == "Infinity" || json == "-Infinity", key, "must contain numbers");
  return (json == "Infinity" ? 1 : -1) * std::numeric_limits<double>::infinity();
}

Matrix decode_matrix(const Json& json, std::string_view key) {
  const auto is_row = [&](const Json& row) {
    return row.is_array() && row.size() == json.front().size();
  };
  check_field(json.is_array() && std::all_of(json.begin(), json.end(), is_row), key,
              "must be a list of rows of equal length");
  Matrix matrix(std::ssize(json), json.empty() ? 0 : std::ssize(json.front()));
  double* next = matrix.data();
  for (const Json& row : json) {
    for (const Json& entry : row) *next++ = decode_number(entry, key);
  }
  return matrix;
}

template <class T>
void decode_value(const Json& json, std::string_view key, T& value) {
  if constexpr (Optional<T>) {
    if (!json.is_null()) decode_value(json, key, value.emplace());
  } else if constexpr (std::same_as<T, char>) {
    check_field(json.is_string() && json.get<std::string>().size() == 1, key,
                "must be one character");
    value = json.get<std::string>()[0];
  } else if constexpr (std::same_as<T, double>) {
    value = decode_number(json, key);
  } else if constexpr (std::same_as<T, bool>) {
    check_field(json.is_boolean(), key, "must be true or false");
    value = json.get<bool>();
  } else if constexpr (std::integral<T>) {
    check_field(json.is_number_integer(), key, "must contain integers");
    value = json.get<T>();
  } else if constexpr (std::same_as<T, std::string>) {
    check_field(json.is_string(), key, "must contain strings");
    value = json.get<std::string>();
  } else if constexpr (std::is_enum_v<T>) {
    check_field(json.is_string(), key, "must contain strings");
    value = parse_enum<T>(json.get<std::string>());
  } else if constexpr (std::same_as<T, Matrix>) {
    value = decode_matrix(json, key);
  } else if constexpr (List<T>) {
    check_field(json.is_array(), key, "must be a list");
    value.resize(json.size());
    for (std::size_t index = 0; index < json.size(); ++index) {
      decode_value(json[index], key, value.data()[index]);
    }
  } else {
    check_field(json.is_object(), key, "must contain objects");
    auto read_field = [&](const char* name, auto& field) {
      if (const auto found = json.find(name); found != json.end())
        decode_value(*found, name, field);
    };
    visit_fields(value, read_field);
  }
}

/// Writes one line per field, and one per matrix row or per object in a list.
std::string format_json(const Json& object) {
  const auto dump_json = [](const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
  };
  std::string text = "{";
  for (const auto& [key, value] : object.items()) {
    text += std::format("{}\n  \"{}\": ", text.size() > 1 ? "," : "", key);
    if (!value.is_array() || value.empty() || !value.front().is_structured()) {
      text += dump_json(value);
      continue;
    }
    for (const Json& row : value) {
      text += &row == &value.front() ? "[\n    " : ",\n    ";
      text += dump_json(row);
    }
    text += "\n  ]";
  }
  return text + "\n}\n";
}

void check_version(const Json& json) {
  if (!json.is_object() || !json.contains("format_version")) {
    throw InputError("missing \"format_version\" key; not an unmix model file");
  }
  int version = 0;
  decode_value(json["format_version"], "format_version", version);
  check_field(version == kFormatVersion, "format_version",
              std::format("is {}, but this version of unmix supports only version {}", version,
                          kFormatVersion));
  // Files of 0.2.0 have no such key.
  check_field(json.value("model_type", "linear") == "linear", "model_type", "must be \"linear\"");
}

void check_indices(const std::vector<Index>& indices, Index size, std::string_view key) {
  check_field(std::ranges::all_of(indices, [&](Index index) { return index >= 0 && index < size; }),
              key, "contains a channel or component index that is out of range");
}

void check_density(const Density& density) {
  const Spline& spline = density.spline;
  check_field(std::isfinite(density.scale) && density.scale != 0, "scale",
              "must be finite, and not 0");
  check_field(density.family != Density::Family::learned ||
                  (spline.coefficients.size() >= 4 && spline.width > 0 && spline.low < spline.high),
              "spline", "must have at least 4 coefficients, width > 0 and low < high");
}

void check_shapes(const Result& result) {
  const Model& model = result.model;
  const Index n_channels = model.n_channels();
  const Index n_components = model.n_components();
  check_field(model.unmixing.size() > 0 && model.unmixing.allFinite(), "unmixing",
              "must be a matrix of finite numbers");
  check_field(model.mixing.rows() == n_channels && model.mixing.cols() == n_components &&
                  model.mixing.allFinite(),
              "mixing",
              std::format("must have {} rows of {} finite numbers", n_channels, n_components));
  check_field(model.mean.size() == n_channels && model.mean.allFinite(), "mean",
              std::format("must have {} finite numbers", n_channels));
  const auto check_optional_size = [](Index expected, Index size, std::string_view key) {
    check_field(size == 0 || size == expected, key, std::format("must have {} entries", expected));
  };
  check_optional_size(n_channels, std::ssize(model.channels), "channels");
  check_optional_size(n_channels, std::ssize(result.model.units), "units");
  check_optional_size(n_components, model.explained_variance.size(), "explained_variance");
  check_optional_size(n_components, model.explained_variance_ratio.size(),
                      "explained_variance_ratio");
  check_optional_size(n_components, result.diagnostics.negentropy.size(), "negentropy");
  check_optional_size(n_components, result.stability.index.size(), "index");
  const auto& [sample_counts, inflation] = result.diagnostics.autocorrelation;
  check_optional_size(n_components, sample_counts.size(), "effective_sample_counts");
  check_optional_size(n_components, inflation.rows(), "variance_inflation");
  check_optional_size(n_components * n_components, inflation.size(), "variance_inflation");
  check_optional_size(n_components, std::ssize(model.densities), "densities");
  std::ranges::for_each(model.densities, check_density);
  check_indices(result.diagnostics.gaussian_components, n_components, "gaussian_components");
  for (const Finding& finding : result.findings) {
    check_indices(finding.channels, n_channels, "findings");
    check_indices(finding.components, n_components, "findings");
  }
}

}  // namespace
}  // namespace model_file

std::string model_to_json(const Result& result, bool with_matrices) {
  using model_file::Json;
  Json json = {{"format_version", model_file::kFormatVersion},
               {"model_type", "linear"},
               {"warnings", Json::array()}};
  for (const Finding& finding : result.findings) json["warnings"].push_back(finding.message);
  auto write_field = [&]<class T>(const char* key, const T& field) {
    if (with_matrices || !std::same_as<T, Matrix>) json[key] = model_file::encode_value(field);
  };
  model_file::visit_fields(result, write_field);
  return model_file::format_json(json);
}

Result model_from_json(std::string_view text, std::string_view source_name, Matrix unmixing,
                       Matrix mixing) {
  using model_file::Json;
  try {
    const Json json = Json::parse(text);
    model_file::check_version(json);
    Result result{.model = {.unmixing = std::move(unmixing), .mixing = std::move(mixing)}};
    model_file::decode_value(json, "the model", result);
    model_file::check_shapes(result);
    result.model.channels.resize(result.model.n_channels());
    return result;
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw InputError(std::format("{}: truncated or invalid model file: {}", source_name,
                                 message.substr(message.find(' ') + 1, 200)));
  } catch (const Error& error) {
    throw InputError(std::format("{}: {}", source_name, error.what()));
  }
}

void save_model(const Result& result, const std::filesystem::path& path) {
  Outputs outputs;
  outputs.write(path, model_to_json(result));
  outputs.commit();
}

Result load_model(const std::filesystem::path& path, const Execution& execution) {
  std::error_code missing;
  const auto file = std::filesystem::is_directory(path, missing) ? path / "model.json" : path;
  return model_from_json(Bytes::open(file, execution).read_all(execution).view,
                         get_source_name(file));
}

}  // namespace unmix
