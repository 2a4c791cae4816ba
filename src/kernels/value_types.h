#pragma once

#include <cstdint>

#include "unmix/recording.h"

namespace unmix {

/// Calls `visit(T{})` with the C++ type of a value type.
template <class Visitor>
auto visit_value_type(ValueType type, const Visitor& visit) {
  switch (type) {  // clang-format off
    case ValueType::float64: return visit(double{});
    case ValueType::float32: return visit(float{});
    case ValueType::int8: return visit(std::int8_t{});
    case ValueType::int16: return visit(std::int16_t{});
    case ValueType::int32: return visit(std::int32_t{});
    case ValueType::int64: return visit(std::int64_t{});
    case ValueType::uint8: return visit(std::uint8_t{});
    case ValueType::uint16: return visit(std::uint16_t{});
    case ValueType::uint32: return visit(std::uint32_t{});
    case ValueType::uint64: return visit(std::uint64_t{});
  }  // clang-format on
  throw OptionError("unknown value type");
}

/// Whether an array can be addressed as values of T, which is float or double.
template <class T>
bool is_aligned_array_of(const void* data, const ArrayLayout& layout) {
  constexpr Index kSize = sizeof(T);
  return layout.type == (kSize == sizeof(float) ? ValueType::float32 : ValueType::float64) &&
         reinterpret_cast<std::uintptr_t>(data) % kSize == 0 && layout.sample_stride % kSize == 0 &&
         layout.channel_stride % kSize == 0;
}

}  // namespace unmix
