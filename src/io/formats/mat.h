// The variables of a MAT file. The module in io/matlab reads them.
#pragma once

#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "io/recording_file.h"

namespace unmix {

/// A MATLAB variable. Empty for an unsupported class, such as a complex matrix.
struct MatValue {
  std::vector<Index> shape{};
  /// Real numbers in column-major order, starting at byte `offset`.
  std::shared_ptr<const Bytes> numbers{};
  Index offset = 0;
  ValueType type = ValueType::float64;
  Index value_size = 0;
  std::string text{};
  /// For a struct: the field names, and the field values grouped by element.
  std::vector<std::string> field_names{};
  std::vector<MatValue> fields{};
  /// For a cell array: the elements.
  std::vector<MatValue> cells{};

  [[nodiscard]] Index size() const {
    return shape.empty() ? 0 : std::reduce(shape.begin(), shape.end(), Index{1}, std::multiplies{});
  }
  /// References `data`, which `owner` keeps alive. Set `shape` and `value_size` first.
  void set_numbers(const void* data, std::shared_ptr<const void> owner) {
    const std::string_view view(static_cast<const char*>(data), size() * value_size);
    numbers = std::make_shared<const Bytes>(Bytes{view, std::move(owner)});
  }
  [[nodiscard]] Index get_element_count() const;
  /// Returns an empty value if the field `name` does not exist.
  [[nodiscard]] const MatValue& get_field(std::string_view name, Index element = 0) const;
  /// One element of a struct array, as a struct.
  [[nodiscard]] MatValue get_element(Index element) const;
  /// Returns the value if this is a finite scalar.
  [[nodiscard]] std::optional<double> get_scalar() const;

  /// Converts the array to a recording. The dimensions are sample and channel (reversed if
  /// `channels_first`), and optionally epoch.
  [[nodiscard]] RecordingPtr to_recording(bool channels_first) const;
};

/// Returns a file's variables as the fields of one struct. If the space-separated list
/// `requested_names` is not empty, other variables and fields may be omitted. Throws `InputError`
/// in a build without matio.
MatValue read_mat(const FileSource& source, std::string_view requested_names = {});

/// The module's entry point, called by `read_mat`.
extern "C" void unmix_read_mat(const FileSource& source, std::string_view requested_names,
                               MatValue& variables);

namespace mat {

inline constexpr int kMaxStructDepth = 4;
/// Deflate's compression ratio is at most 1032:1, which bounds the number of values in a file.
inline constexpr double kMaxCompressionRatio = 1100;

}  // namespace mat

}  // namespace unmix
