// Binary serialization. Sender and receiver must have the same version and byte order.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "unmix/matrix.h"

namespace unmix::cluster {

/// Specialised for each serialized struct: `tie_members(value)` returns a tuple of references to
/// its members.
template <class T>
struct Members;

template <class T>
concept TriviallyCopyable = std::is_trivially_copyable_v<T>;

template <class T>
concept Dense = std::is_base_of_v<Eigen::PlainObjectBase<T>, T>;

template <class T>
concept Sequence =
    std::is_same_v<T, std::string> || std::is_same_v<T, std::vector<typename T::value_type>>;

template <class T>
concept Pointer = std::is_same_v<T, std::shared_ptr<typename T::element_type>>;

class Writer {
 public:
  template <class... T>
  static std::string to_bytes(const T&... values) {
    Writer writer;
    (writer.write_value(values), ...);
    return std::move(writer.bytes_);
  }

 private:
  template <class T>
  void write_array(const T* values, Index count) {
    if constexpr (TriviallyCopyable<T>) {
      if (count > 0) bytes_.append(reinterpret_cast<const char*>(values), count * sizeof(T));
    } else {
      for (Index k = 0; k < count; ++k) write_value(values[k]);
    }
  }

  template <class T>
  void write_value(const T& value) {
    if constexpr (TriviallyCopyable<T>) {
      write_array(&value, 1);
    } else if constexpr (Dense<T>) {
      write_value(value.rows());
      write_value(value.cols());
      write_array(value.data(), value.size());
    } else if constexpr (Sequence<T>) {
      write_value(std::ssize(value));
      write_array(value.data(), std::ssize(value));
    } else if constexpr (Pointer<T>) {
      write_value(value != nullptr);
      if (value) write_value(*value);
    } else {
      std::apply([this](const auto&... members) { (write_value(members), ...); },
                 Members<T>::tie_members(value));
    }
  }

  std::string bytes_;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : remaining_(bytes) {}

  template <class T>
  T read_next() {
    T value{};
    read_value(value);
    return value;
  }

 private:
  void check_remaining_size(Index count, Index size) const {
    if (count < 0 || size < 0 || (size > 0 && count > std::ssize(remaining_) / size)) {
      throw Error("a message between the nodes is truncated");
    }
  }

  template <class T>
  void read_array(T* values, Index count) {
    if constexpr (TriviallyCopyable<T>) {
      check_remaining_size(count, sizeof(T));
      remaining_.remove_prefix(remaining_.copy(reinterpret_cast<char*>(values), count * sizeof(T)));
    } else {
      for (Index k = 0; k < count; ++k) read_value(values[k]);
    }
  }

  template <class T>
  void read_value(T& value) {
    if constexpr (TriviallyCopyable<T>) {
      read_array(&value, 1);
    } else if constexpr (Dense<T>) {
      const auto n_rows = read_next<Index>();
      const auto n_columns = read_next<Index>();
      check_remaining_size(n_rows, n_columns);
      value.resize(n_rows, n_columns);
      read_array(value.data(), value.size());
    } else if constexpr (Sequence<T>) {
      const auto count = read_next<Index>();
      check_remaining_size(count, 1);
      value.resize(count);
      read_array(value.data(), count);
    } else if constexpr (Pointer<T>) {
      using Target = std::remove_const_t<typename T::element_type>;
      if (read_next<bool>()) value = std::make_shared<Target>(read_next<Target>());
    } else {
      std::apply([this](auto&... members) { (read_value(members), ...); },
                 Members<T>::tie_members(value));
    }
  }

  std::string_view remaining_;
};

}  // namespace unmix::cluster
