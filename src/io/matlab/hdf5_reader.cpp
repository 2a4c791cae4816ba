#include "io/matlab/hdf5_reader.h"

#ifdef UNMIX_WITH_HDF5

#include <hdf5.h>

#include <array>
#include <span>

#include "core/buffer.h"
#include "io/text.h"

namespace unmix::mat {
namespace {

/// Owns an HDF5 identifier of any type.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {
    if (id < 0) throw_input_error("corrupt or truncated MAT 7.3 file");
  }
  ~Handle() { H5Idec_ref(id_); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

/// Returns "double", "char", "struct" and so on, or "" for a field of a struct array.
std::string read_matlab_class(hid_t object) {
  if (H5Aexists(object, "MATLAB_class") <= 0) return "";
  const Handle attribute(H5Aopen(object, "MATLAB_class", H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute));
  std::array<char, 256> name{};
  const bool fits = H5Tis_variable_str(type) == 0 && H5Aget_storage_size(attribute) < name.size();
  return fits && H5Aread(attribute, type, name.data()) >= 0 ? name.data() : "";
}

std::vector<std::string> list_member_names(hid_t group) {
  std::vector<std::string> names;
  const auto append_name = [](hid_t, const char* name, const H5L_info_t* link, void* list) {
    // Other link types may point into another file. "#refs#" holds the targets of references.
    if (link->type == H5L_TYPE_HARD && name[0] != '#') {
      static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    }
    return 0;
  };
  H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, append_name, &names);
  return names;
}

class Hdf5Reader {
 public:
  Hdf5Reader(const FileSource& source, std::string_view requested_names)
      : requested_names_(requested_names),
        execution_(source.options.execution),
        remaining_value_count_(kMaxCompressionRatio * source.bytes.size()),
        remaining_object_count_(source.bytes.size()) {}

  /// Each field of a struct array is a list of references to its elements' values.
  MatValue read_struct(hid_t group, int depth) {
    MatValue value{.shape = {1, 1}};
    std::vector<std::vector<MatValue>> columns;
    for (const std::string& name : list_member_names(group)) {
      if (!requested_names_.empty() && !is_one_of(name, requested_names_)) continue;
      const Handle field(H5Oopen(group, name.c_str(), H5P_DEFAULT));
      value.field_names.push_back(name);
      std::vector<MatValue>& column = columns.emplace_back();
      if (!has_type_class(field, H5T_REFERENCE) || !read_matlab_class(field).empty()) {
        column.push_back(read_value(field, depth + 1));
        continue;
      }
      column = read_references(field, value.shape, depth);
    }
    for (Index element = 0; element < value.size(); ++element) {
      for (std::vector<MatValue>& column : columns) {
        if (std::ssize(column) != value.size())
          throw_input_error("the fields of a struct differ in length");
        value.fields.push_back(std::move(column[element]));
      }
    }
    return value;
  }

 private:
  static bool has_type_class(hid_t object, H5T_class_t type_class) {
    return H5Iget_type(object) == H5I_DATASET &&
           H5Tget_class(Handle(H5Dget_type(object))) == type_class;
  }

  /// HDF5 stores the dimensions in the reverse of MATLAB's order.
  template <class T>
  Buffer<T> read_dataset(hid_t dataset, hid_t type, std::vector<Index>& shape) {
    std::array<hsize_t, H5S_MAX_RANK> sizes{};
    const int rank =
        H5Sget_simple_extent_dims(Handle(H5Dget_space(dataset)), sizes.data(), nullptr);
    if (rank < 1 || H5Pget_external_count(Handle(H5Dget_create_plist(dataset))) != 0) {
      throw_input_error(
          "unsupported HDF5 dataset: rank below 1 or external storage, which MATLAB does not "
          "write");
    }
    shape.assign(sizes.rend() - rank, sizes.rend());
    double count = 1;
    for (int axis = 0; axis < rank; ++axis) count *= sizes[axis];
    remaining_value_count_ -= count;
    if (remaining_value_count_ < 0)
      throw_input_error(
          "truncated MAT file: the declared value count exceeds the maximum for the file size");
    Buffer<T> values(1, static_cast<Index>(count), static_cast<Index>(count));
    if (count > 0 &&
        H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.get_rows().data) < 0) {
      throw_input_error("corrupt or truncated array in the MAT file");
    }
    return values;
  }

  template <class T>
  MatValue read_numbers(hid_t dataset, hid_t stored_type, ValueType type) {
    MatValue value{.type = type, .value_size = sizeof(T)};
    const auto buffer =
        std::make_shared<Buffer<T>>(read_dataset<T>(dataset, stored_type, value.shape));
    value.set_numbers(buffer->get_rows().data, buffer);
    return value;
  }

  std::vector<MatValue> read_references(hid_t dataset, std::vector<Index>& shape, int depth) {
    const auto references = read_dataset<hobj_ref_t>(dataset, H5T_STD_REF_OBJ, shape);
    std::vector<MatValue> values;
    for (const hobj_ref_t& reference :
         std::span(references.get_rows().data, references.get_rows().n_columns)) {
      const Handle element(H5Rdereference2(dataset, H5P_DEFAULT, H5R_OBJECT, &reference));
      values.push_back(read_value(element, depth + 1));
    }
    return values;
  }

  MatValue read_value(hid_t object, int depth) {
    execution_.check_stop();
    if (--remaining_object_count_ < 0)
      throw_input_error("the structs in the MAT file contain cyclic references");
    if (depth > kMaxStructDepth || H5Aexists(object, "MATLAB_empty") > 0) return {};
    const std::string matlab_class = read_matlab_class(object);
    if (matlab_class == "struct" && H5Iget_type(object) == H5I_GROUP)
      return read_struct(object, depth);
    if (matlab_class == "cell" && has_type_class(object, H5T_REFERENCE)) {
      MatValue array;
      array.cells = read_references(object, array.shape, depth);
      return array;
    }
    if (!has_type_class(object, H5T_FLOAT) && !has_type_class(object, H5T_INTEGER)) return {};
    if (matlab_class == "single")
      return read_numbers<float>(object, H5T_NATIVE_FLOAT, ValueType::float32);
    if (matlab_class == "double" || matlab_class == "logical" || matlab_class.starts_with("int") ||
        matlab_class.starts_with("uint")) {
      return read_numbers<double>(object, H5T_NATIVE_DOUBLE, ValueType::float64);
    }
    if (matlab_class != "char") return {};
    MatValue value;
    const auto text = read_dataset<char16_t>(object, H5T_NATIVE_UINT16, value.shape);
    const std::string_view bytes(reinterpret_cast<const char*>(text.get_rows().data),
                                 2 * value.size());
    value.text = trim_whitespace(decode_text(bytes, "UTF-16LE").value_or(""));
    return value;
  }

  std::string_view requested_names_;
  Execution execution_;
  double remaining_value_count_;
  Index remaining_object_count_;
};

}  // namespace

MatValue read_version_7_3(const FileSource& source, std::string_view requested_names) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // Disables HDF5's error printing.
  const Handle file(H5Fopen(source.path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  return Hdf5Reader(source, requested_names).read_struct(file, -1);
}

}  // namespace unmix::mat

#else

unmix::MatValue unmix::mat::read_version_7_3(const FileSource&, std::string_view) {
  throw_input_error(
      "a MAT file of version 7.3 needs HDF5; install libhdf5-dev and build unmix again");
}

#endif
