// Reads MAT files up to version 7 with matio.
#include <matio.h>
#include <zlib.h>

#include <future>
#include <map>
#include <mutex>
#include <span>

#include "core/buffer.h"
#include "io/matlab/hdf5_reader.h"
#include "io/stored_array.h"
#include "io/text.h"

namespace unmix {
namespace mat {
namespace {

/// In version 5, each data element starts with a tag that holds its type and size.
constexpr Index kTagSize = 8;

// matio and HDF5 have global state. By default, matio prints its errors and aborts on some.
std::mutex library_mutex;
std::string matio_error_message;

void record_error_message(int level, char* message) {
  if (level <= MATIO_LOG_LEVEL_CRITICAL && matio_error_message.empty())
    matio_error_message = message;
}

/// The byte range of each variable of a version 5 file; empty for other versions. Detects
/// truncation, since matio would fill the missing data with zeros.
std::vector<Range> split_into_variables(const Bytes& file) {
  constexpr Index kHeaderSize = 128;
  if (file.size() < kHeaderSize) return {};
  // The header ends with the version and the byte order.
  const std::string version_and_byte_order = file.read_string(kHeaderSize - 4, 4);
  const bool big_endian = version_and_byte_order == std::string_view("\1\0MI", 4);
  if (!big_endian && version_and_byte_order != std::string_view("\0\1IM", 4)) return {};
  std::vector<Range> variables;
  for (Index offset = kHeaderSize; offset < file.size(); offset += variables.back().size()) {
    const Index size =
        kTagSize + load_unsigned(file.read_string(offset, kTagSize), 4, 4, big_endian);
    if (offset + size > file.size()) {
      throw_input_error("truncated MAT file: a variable ends at byte {}, but the file size is {}",
                        offset + size, file.size());
    }
    variables.push_back({offset, offset + size});
  }
  return variables;
}

void check_size(const matvar_t& variable, double max_value_count, int depth = 0) {
  double n_values = 1;
  for (int axis = 0; axis < variable.rank; ++axis) n_values *= variable.dims[axis];
  if (n_values > max_value_count && variable.class_type != MAT_C_SPARSE) {
    throw_input_error(
        "truncated MAT file: a variable declares {:.0f} values, more than the file can hold",
        n_values);
  }
  const bool has_children =
      variable.class_type == MAT_C_STRUCT || variable.class_type == MAT_C_CELL;
  if (!has_children || variable.data == nullptr || depth > kMaxStructDepth) return;
  for (const matvar_t* child :
       std::span(static_cast<matvar_t**>(variable.data), variable.nbytes / sizeof(matvar_t*))) {
    if (child != nullptr) check_size(*child, max_value_count, depth + 1);
  }
}

std::optional<ValueType> get_value_type(const matvar_t& variable) {
  using enum ValueType;
  const std::map<matio_classes, ValueType> types = {
      {MAT_C_DOUBLE, float64}, {MAT_C_SINGLE, float32}, {MAT_C_INT8, int8},
      {MAT_C_UINT8, uint8},    {MAT_C_INT16, int16},    {MAT_C_UINT16, uint16},
      {MAT_C_INT32, int32},    {MAT_C_UINT32, uint32},  {MAT_C_INT64, int64},
      {MAT_C_UINT64, uint64}};
  const auto found = types.find(variable.class_type);
  if (found == types.end() || variable.isComplex != 0) return std::nullopt;
  return found->second;
}

MatValue to_value(matvar_t* variable, const std::shared_ptr<const void>& owner, int depth) {
  if (variable == nullptr || variable->data == nullptr || depth > kMaxStructDepth) return {};
  MatValue value{.shape = std::vector<Index>(variable->dims, variable->dims + variable->rank)};
  if (const auto type = get_value_type(*variable)) {
    value.value_size = Mat_SizeOfClass(variable->class_type);
    if (static_cast<Index>(variable->nbytes) < value.size() * value.value_size) return {};
    value.set_numbers(variable->data, owner);
    value.type = *type;
  } else if (variable->class_type == MAT_C_CHAR) {
    const char* const encoding = variable->data_size == 2            ? "UTF-16LE"
                                 : variable->data_type == MAT_T_UTF8 ? "UTF-8"
                                                                     : "ISO-8859-1";
    const std::string_view bytes(static_cast<const char*>(variable->data), variable->nbytes);
    value.text = trim_whitespace(decode_text(bytes, encoding).value_or(""));
  } else if (const bool is_cell = variable->class_type == MAT_C_CELL;
             is_cell || variable->class_type == MAT_C_STRUCT) {
    if (!is_cell) {
      char* const* names = Mat_VarGetStructFieldnames(variable);
      value.field_names.assign(names, names + Mat_VarGetNumberOfFields(variable));
    }
    for (matvar_t* field :
         std::span(static_cast<matvar_t**>(variable->data), variable->nbytes / sizeof(matvar_t*))) {
      (is_cell ? value.cells : value.fields).push_back(to_value(field, owner, depth + 1));
    }
  }
  return value;
}

/// Maps an uncompressed float array at the end of its variable without copying. MATLAB stores
/// integer values in a narrower type; the tag then differs, and the result is nullopt.
std::optional<MatValue> try_view_floats(const matvar_t& variable, Range byte_range,
                                        const Bytes& file) {
  const std::optional<ValueType> type = get_value_type(variable);
  if (type != ValueType::float64 && type != ValueType::float32) return std::nullopt;
  MatValue value{.shape = std::vector<Index>(variable.dims, variable.dims + variable.rank),
                 .type = *type,
                 .value_size = type == ValueType::float64 ? 8 : 4};
  const std::uint64_t size = value.size() * value.value_size;
  value.offset = byte_range.end - round_up(size, kTagSize);
  const std::uint64_t tag = size << 32 | (value.value_size == 8 ? MAT_T_DOUBLE : MAT_T_SINGLE);
  if (value.offset < byte_range.begin + kTagSize || value.offset > byte_range.end ||
      load_unsigned(file.read_string(value.offset - kTagSize, kTagSize), 0, kTagSize) != tag) {
    return std::nullopt;
  }
  value.numbers = std::make_shared<const Bytes>(file);
  return value;
}

/// Decompresses the variable at `byte_range` into `out`, which wraps around when it is full.
/// Returns the decompressed size, or nullopt if the checksum fails. matio stops reading before the
/// checksum.
std::optional<Index> inflate_variable(const Bytes& file, Range byte_range, std::span<char> out) {
  std::string input_buffer;
  const std::string_view compressed =
      file.read_range(byte_range.begin + kTagSize, byte_range.size() - kTagSize, input_buffer);
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK) throw std::bad_alloc();
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(compressed.data()));
  stream.avail_in = static_cast<uInt>(compressed.size());
  int status = Z_OK;
  while (status == Z_OK) {
    stream.next_out = reinterpret_cast<Bytef*>(out.data());
    stream.avail_out = static_cast<uInt>(out.size());
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  if (status != Z_STREAM_END) return std::nullopt;
  return static_cast<Index>(stream.total_out);
}

bool has_valid_checksum(const Bytes& file, Range byte_range) {
  std::vector<char> buffer(1 << 17);
  return inflate_variable(file, byte_range, buffer).has_value();
}

/// `try_view_floats` for a compressed variable: one pass both decompresses and verifies it.
std::optional<MatValue> try_inflate_floats(const matvar_t& variable, Range byte_range,
                                           const Bytes& file) {
  // For the variable's flags, shape and name.
  constexpr Index kMaxHeaderSize = 4096;
  const std::optional<ValueType> type = get_value_type(variable);
  if (type != ValueType::float64 && type != ValueType::float32) return std::nullopt;
  Index capacity = type == ValueType::float64 ? 8 : 4;
  for (const std::size_t length : std::span(variable.dims, variable.rank)) capacity *= length;
  capacity += kMaxHeaderSize;
  if (capacity > UINT32_MAX) return std::nullopt;
  const auto memory = std::make_shared<AlignedMemory>(capacity);
  const std::span out(static_cast<char*>(memory->get()), capacity);
  const std::optional<Index> size = inflate_variable(file, byte_range, out);
  if (!size || *size > capacity) return std::nullopt;
  return try_view_floats(variable, {0, *size}, {std::string_view(out.data(), *size), memory});
}

/// `byte_range` locates the variable in `bytes`, including its tag. It is empty before version 5.
MatValue read_variable(mat_t* file, const std::shared_ptr<matvar_t>& variable, const Bytes& bytes,
                       Range byte_range) {
  // Function handles and objects can't be read.
  const bool is_readable = get_value_type(*variable) || variable->class_type == MAT_C_STRUCT ||
                           variable->class_type == MAT_C_CHAR || variable->class_type == MAT_C_CELL;
  if (!is_readable) return {};
  // Verify on a second thread, since this decompresses the variable again.
  std::future<bool> is_intact;
  if (variable->compression != MAT_COMPRESSION_NONE && byte_range.size() > 0) {
    const auto policy = byte_range.size() > (1 << 16) ? std::launch::async : std::launch::deferred;
    is_intact = std::async(policy, has_valid_checksum, bytes, byte_range);
  }
  const bool has_failed = Mat_VarReadDataAll(file, variable.get()) != 0;
  if (is_intact.valid() && !is_intact.get()) {
    throw_input_error("variable {} is corrupt: zlib checksum mismatch",
                      quote_excerpt(variable->name));
  }
  // A cell may hold an object.
  if (has_failed && variable->class_type == MAT_C_CELL) return {};
  if (has_failed) {
    throw_input_error("variable {} is corrupt or truncated. {}", quote_excerpt(variable->name),
                      matio_error_message);
  }
  return to_value(variable.get(), variable, 0);
}

MatValue read_with_matio(const FileSource& source, std::string_view requested_names) {
  const std::vector<Range> byte_ranges = split_into_variables(source.bytes);
  matio_error_message.clear();
  Mat_LogInitFunc("unmix", record_error_message);
  const std::unique_ptr<mat_t, decltype(&Mat_Close)> file(
      Mat_Open(source.path.c_str(), MAT_ACC_RDONLY), Mat_Close);
  if (!file) throw_input_error("truncated or invalid MAT file");

  const bool may_be_compressed = Mat_GetVersion(file.get()) != MAT_FT_MAT4;
  MatValue variables{.shape = {1, 1}};
  std::size_t index = 0;
  for (; matvar_t* next = Mat_VarReadNextInfo(file.get()); ++index) {
    const std::shared_ptr<matvar_t> variable(next, Mat_VarFree);
    source.options.execution.check_stop();
    if (next->name == nullptr ||
        !(requested_names.empty() || is_one_of(next->name, requested_names)))
      continue;
    check_size(*next, source.bytes.size() * (may_be_compressed ? kMaxCompressionRatio : 1));
    const auto read_floats =
        next->compression == MAT_COMPRESSION_NONE ? try_view_floats : try_inflate_floats;
    const auto in_place = index < byte_ranges.size()
                              ? read_floats(*next, byte_ranges[index], source.bytes)
                              : std::nullopt;
    variables.field_names.emplace_back(next->name);
    variables.fields.push_back(
        in_place ? *in_place
                 : read_variable(file.get(), variable, source.bytes,
                                 index < byte_ranges.size() ? byte_ranges[index] : Range{}));
  }
  // matio silently stops at a variable whose header it can't decompress.
  const std::string tag =
      index < byte_ranges.size() ? source.bytes.read_string(byte_ranges[index].begin, 4) : "";
  if (!tag.empty() && (tag.front() == MAT_T_COMPRESSED || tag.back() == MAT_T_COMPRESSED) &&
      !has_valid_checksum(source.bytes, byte_ranges[index])) {
    throw_input_error("variable number {} is corrupt: zlib checksum mismatch", index + 1);
  }
  if (variables.fields.empty()) {
    throw_input_error("the MAT file is truncated or contains none of the required variables");
  }
  return variables;
}

}  // namespace
}  // namespace mat

void unmix_read_mat(const FileSource& source, std::string_view requested_names,
                    MatValue& variables) {
  const std::lock_guard lock(mat::library_mutex);
  variables = mat::is_version_7_3(source.bytes) ? mat::read_version_7_3(source, requested_names)
                                                : mat::read_with_matio(source, requested_names);
}

}  // namespace unmix
