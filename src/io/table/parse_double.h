// Parses machine-written numbers eight digits at a time. This is the hot path of table reading;
// std::from_chars is slower and does not support decimal commas. Results are bit-identical to
// from_chars, which is the fallback for all other cases.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace unmix::table {

/// `try_parse_double` may read this many bytes past the start of a number.
inline constexpr int kMaxLookahead = 64;

inline constexpr int kMaxFastPathExponent = 64;

/// A power of ten, rounded down to significand x 2^exponent, with the significand's top bit set.
struct PowerOfTen {
  std::uint64_t significand;
  int exponent;
};

inline constexpr auto kPowersOfTen = [] {
  std::array<PowerOfTen, 2 * kMaxFastPathExponent + 1> powers{};
  for (const int direction : {1, -1}) {
    __uint128_t value = __uint128_t{1} << 123;
    int exponent = -63;
    for (int step = 0; step <= kMaxFastPathExponent; ++step) {
      for (; value >> 124 != 0; value >>= 1) ++exponent;
      for (; value >> 123 == 0; value <<= 1) --exponent;
      powers[kMaxFastPathExponent + direction * step] = {static_cast<std::uint64_t>(value >> 60),
                                                         exponent};
      value = direction > 0 ? value * 10 : value / 10;
    }
  }
  return powers;
}();

/// Appends up to 24 digits to `mantissa`, which overflows beyond 19 digits. Returns the digit
/// count.
[[gnu::always_inline]] inline int parse_digits(const char*& cursor, std::uint64_t& mantissa) {
  static constexpr std::array<std::uint32_t, 8> kScales = {1,      10,      100,       1'000,
                                                           10'000, 100'000, 1'000'000, 10'000'000};
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  // Combines eight digits into groups of two, then four, then eight.
  const auto combine_digits = [](std::uint64_t word) {
    word = (word * (1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FF;
    word = (word * (1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFF;
    return word * (1 + (std::uint64_t{10'000} << 32)) >> 32;
  };
  for (int total = 0; total < 24; total += 8, cursor += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, cursor, sizeof word);
    word ^= '0' * kEachByte;
    const std::uint64_t non_digit_mask =
        ((word + (0x80 - 10) * kEachByte) | word) & 0x80 * kEachByte;
    if (non_digit_mask != 0) {
      const int count = std::countr_zero(non_digit_mask) / 8;
      mantissa = mantissa * kScales[count] + combine_digits(word << 8 << (56 - 8 * count));
      cursor += count;
      return total + count;
    }
    mantissa = mantissa * 100'000'000 + combine_digits(word);
  }
  return 24;
}

/// Sets `bits` to the double nearest to mantissa x 10^exponent, using the high half of one product
/// (Lemire 2021). Returns false if the truncated bits could change the rounding.
[[gnu::always_inline]] inline bool round_to_double(std::uint64_t mantissa, int exponent,
                                                   std::uint64_t& bits) {
  if (exponent == 0 && mantissa >> 63 == 0) {
    bits = std::bit_cast<std::uint64_t>(static_cast<double>(static_cast<std::int64_t>(mantissa)));
    return true;
  }
  if (mantissa == 0) return true;
  if (std::abs(exponent) > kMaxFastPathExponent) return false;
  const PowerOfTen power = kPowersOfTen[kMaxFastPathExponent + exponent];
  const int leading_zeros = std::countl_zero(mantissa);
  auto high_bits =
      static_cast<std::uint64_t>(__uint128_t{mantissa << leading_zeros} * power.significand >> 64);
  const int normalization_shift = static_cast<int>(~high_bits >> 63);
  high_bits <<= normalization_shift;
  // The exact value exceeds `high_bits` by less than 5, and the low 11 bits are dropped.
  if (((0x400 - high_bits) & 0x7FF) <= 5) return false;
  // The significand's leading 1 increments the exponent field, and so does a carry.
  const int exponent_field =
      1022 + 52 + 11 + 64 + power.exponent - leading_zeros - normalization_shift;
  bits = (static_cast<std::uint64_t>(exponent_field) << 52) + (((high_bits >> 10) + 1) >> 1);
  return true;
}

/// Returns a pointer past the number, or null if the fast path does not apply.
[[gnu::always_inline]] inline const char* try_parse_double(const char* cursor, char decimal_mark,
                                                           double& value) {
  const bool is_negative = *cursor == '-';
  cursor += is_negative ? 1 : 0;
  std::uint64_t mantissa = 0;
  const int n_leading = parse_digits(cursor, mantissa);
  int n_decimals = 0;
  if (*cursor == decimal_mark) {
    n_decimals = parse_digits(++cursor, mantissa);
    if (n_decimals == 0) return nullptr;
  }
  if (n_leading == 0 || n_leading + n_decimals > 19) return nullptr;
  int exponent = -n_decimals;
  if (*cursor == 'e' || *cursor == 'E') {
    const int sign = *++cursor == '-' ? -1 : 1;
    cursor += *cursor == '-' || *cursor == '+' ? 1 : 0;
    std::uint64_t exponent_magnitude = 0;
    if (const int count = parse_digits(cursor, exponent_magnitude); count == 0 || count > 3)
      return nullptr;
    exponent += sign * static_cast<int>(exponent_magnitude);
  }
  std::uint64_t bits = 0;
  if (!round_to_double(mantissa, exponent, bits)) return nullptr;
  // The sign is unpredictable, so branch mispredictions would cost more than the parsing.
  value = std::bit_cast<double>(bits | std::uint64_t{is_negative} << 63);
  return cursor;
}

}  // namespace unmix::table
