// NumPy arrays as recordings, and recordings read into NumPy arrays.
#include <bit>

#include "bindings.h"

namespace unmix::python {
namespace {

/// A borrowed 2-D array. Unlike DLPack, the buffer protocol counts strides in bytes, so it can
/// describe any view, such as one field of a record array.
class BorrowedArray {
 public:
  BorrowedArray(nb::handle array, int flags) {
    if (PyObject_GetBuffer(array.ptr(), &view_, flags) != 0) throw nb::python_error();
  }
  ~BorrowedArray() {
    const nb::gil_scoped_acquire gil;
    PyBuffer_Release(&view_);
  }
  BorrowedArray(const BorrowedArray&) = delete;
  BorrowedArray& operator=(const BorrowedArray&) = delete;

  [[nodiscard]] void* data() const { return view_.buf; }

  [[nodiscard]] ArrayLayout get_layout() const {
    if (view_.ndim != 2)
      throw InputError("the array must be 2-D, with two axes: samples and channels");
    return {.type = get_value_type(),
            .n_samples = view_.shape[0],
            .n_channels = view_.shape[1],
            .sample_stride = view_.strides[0],
            .channel_stride = view_.strides[1]};
  }

 private:
  [[nodiscard]] ValueType get_value_type() const {
    using enum ValueType;
    std::string_view format = view_.format;
    // Each of these prefixes means the native byte order. The width comes from `itemsize`.
    constexpr std::string_view kNativeOrder =
        std::endian::native == std::endian::little ? "@=^<" : "@=^>!";
    if (format.find_first_of(kNativeOrder) == 0) format.remove_prefix(1);
    const auto matches_format = [&](std::string_view codes) {
      return format.size() == 1 && codes.contains(format);
    };
    const int width = std::countr_zero(static_cast<size_t>(view_.itemsize));
    if (format == "d") return float64;
    if (format == "f") return float32;
    if (matches_format("bhilq")) return std::array{int8, int16, int32, int64}.at(width);
    if (matches_format("?BHILQ")) return std::array{uint8, uint16, uint32, uint64}.at(width);
    throw InputError("the array must contain real numbers in native byte order");
  }

  Py_buffer view_{};
};

RecordingPtr borrow_array(nb::handle array, const std::vector<std::string>& names,
                          double sampling_rate, const std::vector<double>& rounding_steps,
                          bool audio) {
  const auto borrowed = std::make_shared<const BorrowedArray>(array, PyBUF_RECORDS_RO);
  RecordingInfo info{.sampling_rate = sampling_rate};
  info.channels.resize(std::max(names.size(), rounding_steps.size()));
  for (size_t index = 0; index < info.channels.size(); ++index) {
    if (index < names.size()) info.channels[index].name = names[index];
    if (index < rounding_steps.size()) info.channels[index].rounding_step = rounding_steps[index];
    if (audio) info.channels[index].type = ChannelType::audio;
  }
  return array_recording(borrowed->data(), borrowed->get_layout(), std::move(info), borrowed);
}

void read_into(const Recording& recording, nb::handle array, int n_threads) {
  const BorrowedArray out(array, PyBUF_RECORDS);
  const ArrayLayout layout = out.get_layout();
  const nb::gil_scoped_release release;
  copy_to_array(recording, out.data(), layout, make_interruptible_execution(n_threads));
}

}  // namespace

void bind_recording(nb::module_& module) {
  nb::class_<Recording>(module, "Recording", "Samples x channels, computed as they are read.")
      .def_prop_ro("n_samples", &Recording::n_samples)
      .def_prop_ro("n_channels", &Recording::n_channels)
      .def("read_into", read_into, "array"_a, "n_threads"_a = 0);
  module.def("array_recording", borrow_array, "array"_a, "names"_a, "sampling_rate"_a = 0.0,
             "rounding_steps"_a = std::vector<double>(), "audio"_a = false);
}

}  // namespace unmix::python
