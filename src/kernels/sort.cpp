#include "kernels/sort.h"

#include <hwy/contrib/sort/vqsort.h>

#include <bit>
#include <cstdint>
#include <limits>

namespace unmix::kernels {
namespace {

/// Maps floats to integer keys of the same order. It is its own inverse.
template <class Key, class T>
void flip_negatives(std::span<T> values) {
  for (T& value : values) {
    const auto bits = std::bit_cast<Key>(value);
    value = std::bit_cast<T>(
        bits ^ ((bits >> std::numeric_limits<Key>::digits) & std::numeric_limits<Key>::max()));
  }
}

/// Sorts by integer keys, since Highway 1.0.3's float sort can misorder many zeros and the values
/// just below zero.
template <class Key, class T>
void sort_as_integers(std::span<T> values) {
  thread_local const hwy::Sorter sorter;  // It owns scratch memory.
  flip_negatives<Key>(values);
  sorter(reinterpret_cast<Key*>(values.data()), values.size(), hwy::SortAscending());
  flip_negatives<Key>(values);
}

}  // namespace

void sort_values(std::span<double> values) { sort_as_integers<std::int64_t>(values); }
void sort_values(std::span<float> values) { sort_as_integers<std::int32_t>(values); }

}  // namespace unmix::kernels
