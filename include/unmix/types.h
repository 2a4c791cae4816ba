// Basic types and exceptions. Independent of Eigen, so that it is cheap to include.
#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string_view>

#include "unmix/export.h"

namespace UNMIX_EXPORT unmix {

using Index = std::ptrdiff_t;

/// The samples from `begin` up to, but not including, `end`.
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] Index size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

/// A non-owning 2-D view with a row stride of `stride` elements.
template <class T>
struct Rows {
  T* data = nullptr;
  Index n_rows = 0;
  Index n_columns = 0;
  Index stride = 0;

  [[nodiscard]] T* row(Index index) const { return data + index * stride; }
  [[nodiscard]] Rows rows(Index first, Index count) const {
    return {row(first), count, n_columns, stride};
  }
  [[nodiscard]] Rows slice_columns(Index first, Index count) const {
    return {data + first, n_rows, count, stride};
  }
  operator Rows<const T>() const { return {data, n_rows, n_columns, stride}; }
};

/// The thread count and cancellation of a long-running job.
struct Execution {
  /// 0 uses the cores available to the process, or `OMP_NUM_THREADS` if that is smaller. Results
  /// are bitwise identical for any thread count.
  int n_threads = 0;
  /// Polled frequently, only from the calling thread. Returning true throws `Interrupted`.
  std::function<bool()> should_stop{};

  /// Throws `Interrupted` if `should_stop` returns true.
  void check_stop() const;
};

/// The base class of all exceptions that the library throws explicitly.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Invalid data or an unreadable file. The message names the location and the cause.
class InputError : public Error {
 public:
  using Error::Error;
};

/// An invalid option. The message gives its name, its value and the constraint.
class OptionError : public Error {
 public:
  using Error::Error;
};

/// A file that could not be written. The message names it and the cause.
class OutputError : public Error {
 public:
  using Error::Error;
};

/// Thrown when `Execution::should_stop` returns true.
class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted") {}
};

inline void Execution::check_stop() const {
  if (should_stop && should_stop()) throw Interrupted();
}

/// The library's version, such as "1.2.3".
std::string_view get_version();

}  // namespace unmix
