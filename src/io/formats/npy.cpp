// The NPY format, versions 1 to 3, as specified by numpy.lib.format.
#include <cmath>
#include <format>
#include <limits>
#include <map>

#include "io/recording_file.h"
#include "io/stored_array.h"
#include "io/text.h"

namespace unmix {
namespace npy {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr Index kMaxHeaderSize = Index{1} << 20;

struct Header {
  /// Such as "f8", without the byte order.
  std::string_view type;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<Index> shape;
  Index data_start = 0;
};

/// Returns the text after `key` in the header, which is a Python dict literal.
std::string_view find_dict_value(std::string_view dict, std::string_view key) {
  const std::size_t colon = dict.find(':', dict.find(key));
  if (colon == std::string_view::npos) throw_input_error("the NPY header has no '{}' key", key);
  return trim_whitespace(dict.substr(colon + 1));
}

std::vector<Index> parse_shape(std::string_view tuple) {
  if (!tuple.starts_with('(')) throw_input_error("the shape in the NPY header is not a tuple");
  std::vector<Index> shape;
  for (std::string_view part : split_string(tuple.substr(1, tuple.find(')') - 1), ',')) {
    if (trim_whitespace(part).empty()) continue;
    const auto size = to_number<Index>(part.substr(0, part.find('L')));  // Python 2 wrote "3L".
    if (!size || *size < 0)
      throw_input_error("the shape in the NPY header has the invalid dimension {}",
                        quote_excerpt(part));
    shape.push_back(*size);
  }
  return shape;
}

Header parse_header(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) throw_input_error("not an NPY file: the magic string is missing");
  const auto version = load_unsigned(bytes, kMagic.size(), 1);
  const int length_size = version == 1 ? 2 : 4;
  const std::size_t start = kMagic.size() + 2 + length_size;
  const std::size_t length = load_unsigned(bytes, start - length_size, length_size);
  if (start + length > bytes.size())
    throw_input_error("truncated NPY file: the header is incomplete");
  if (version < 1 || version > 3)
    throw_input_error("unsupported NPY version {}; expected 1 to 3", version);
  const std::string_view dict = bytes.substr(start, length);

  const std::string_view descr = find_dict_value(dict, "descr");
  if (descr.starts_with('[')) {
    throw_input_error(
        "a structured array is not supported; save a plain array of samples x channels");
  }
  if (descr.size() < 4) throw_input_error("the NPY header has no valid dtype in 'descr'");
  return {.type = descr.substr(2, descr.find(descr.front(), 2) - 2),
          .big_endian = descr[1] == '>',
          .fortran_order = find_dict_value(dict, "fortran_order").starts_with("True"),
          .shape = parse_shape(find_dict_value(dict, "shape")),
          .data_start = static_cast<Index>(start + length)};
}

double decode_float16(const char* bytes) {
  const auto bits = load_unsigned({bytes, 2}, 0, 2);
  const int exponent = (bits >> 10) & 31;
  const double fraction = bits & 1023;
  const double magnitude = exponent == 0   ? std::ldexp(fraction, -24)
                           : exponent < 31 ? std::ldexp(1024 + fraction, exponent - 25)
                           : fraction == 0 ? std::numeric_limits<double>::infinity()
                                           : std::numeric_limits<double>::quiet_NaN();
  return (bits >> 15) != 0 ? -magnitude : magnitude;
}

double decode_long_double(const char* bytes) {
  long double value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return static_cast<double>(value);
}

struct StoredType {
  ValueType type;
  Index size;
  /// Converts to float64. Set only for types without a `ValueType`.
  double (*convert)(const char*) = nullptr;
};

StoredType parse_dtype(std::string_view name) {
  using enum ValueType;
  static const std::map<std::string, StoredType, std::less<>> types = {
      {"f8", {float64, 8}},
      {"f4", {float32, 4}},
      {"f2", {float64, 2, decode_float16}},
      {std::format("f{}", sizeof(long double)), {float64, sizeof(long double), decode_long_double}},
      {"i1", {int8, 1}},
      {"i2", {int16, 2}},
      {"i4", {int32, 4}},
      {"i8", {int64, 8}},
      {"b1", {uint8, 1}},
      {"u1", {uint8, 1}},
      {"u2", {uint16, 2}},
      {"u4", {uint32, 4}},
      {"u8", {uint64, 8}}};
  if (const auto found = types.find(name); found != types.end()) return found->second;
  if (name.starts_with('c'))
    throw_input_error("complex numbers are not supported; expected a real dtype");
  throw_input_error("unsupported dtype {}; expected a numeric type", quote_excerpt(name));
}

Bytes to_float64(std::string_view bytes, const StoredType& stored) {
  const Index count = std::ssize(bytes) / stored.size;
  std::string wide(count * sizeof(double), '\0');
  for (Index index = 0; index < count; ++index) {
    const double value = stored.convert(&bytes[index * stored.size]);
    std::memcpy(&wide[index * sizeof value], &value, sizeof value);
  }
  return Bytes::from_string(std::move(wide));
}

/// An interleaved array is samples x channels in C order, and channels x samples in Fortran order.
void write_array(const Recording& values, int width, bool transposed,
                 const Destination& destination) {
  std::pair shape(values.n_samples(), values.n_channels());
  if (transposed) std::swap(shape.first, shape.second);
  const std::string dict =
      std::format("{{'descr': '<f{}', 'fortran_order': {}, 'shape': ({}, {}), }}", width,
                  transposed ? "True" : "False", shape.first, shape.second);
  // The header is padded to 128 bytes to align the data; 118 bytes follow the length field.
  OutputFile& file = destination.outputs.create(destination.path);
  file.write(std::format("{}\1{}{}{}{:<117}\n", kMagic, '\0', char{118}, '\0', dict));
  write_values(file, values, {.width = width}, destination.execution);
}

class File final : public RecordingFile {
 public:
  File(RecordingPtr all_channels, ValueType type, bool transposed)
      : RecordingFile(std::move(all_channels)), type_(type), transposed_(transposed) {}

  void rewrite(const ChannelUpdate& change, const Destination& destination) const override {
    write_array(*apply_update(change), type_ == ValueType::float32 ? 4 : 8, transposed_,
                destination);
  }

 private:
  ValueType type_;
  bool transposed_;
};

std::unique_ptr<RecordingFile> open_npy_file(const FileSource& source) {
  std::string head;
  const Header header = parse_header(source.bytes.read_range(0, kMaxHeaderSize, head));
  const StoredType stored = parse_dtype(header.type);
  if (header.shape.empty() || header.shape.size() > 2) {
    throw_input_error("the array has {}; expected a samples x channels array",
                      format_count(std::ssize(header.shape), "dimension"));
  }
  const bool transposed = source.options.transpose && header.shape.size() == 2;
  const Index n_samples = header.shape[transposed ? 1 : 0];
  const Index n_channels = header.shape.size() == 1 ? 1 : header.shape[transposed ? 0 : 1];
  check_data_size(source.bytes.size() - header.data_start, n_samples, n_channels, stored.size);

  Decoder decoder{stored.size};
  if (header.big_endian || stored.convert != nullptr) {
    decoder.decode = [stored, needs_byte_swap = header.big_endian](std::string_view bytes) {
      const Bytes native = needs_byte_swap ? swap_byte_order(bytes, stored.size) : Bytes{bytes};
      return stored.convert != nullptr ? to_float64(native.view, stored) : native;
    };
  }
  const auto make_layout =
      header.fortran_order == transposed ? ArrayLayout::interleaved : ArrayLayout::planar;
  const ArrayLayout layout = make_layout(stored.type, n_samples, n_channels);
  return std::make_unique<File>(
      make_stored_recording(source.bytes, header.data_start, layout, {}, decoder), stored.type,
      transposed);
}

void write_npy_file(const Content& content, const Destination& destination) {
  write_array(*content.values, 8, false, destination);
}

}  // namespace
}  // namespace npy

Format make_npy_format() {
  return {.name = "NPY",
          .extensions = {".npy"},
          .signatures = {npy::kMagic},
          .open = npy::open_npy_file,
          .write = npy::write_npy_file,
          .supports_triggers = false,
          .needs_sampling_rate = false,
          .supports_partial_reads = true};
}

}  // namespace unmix
