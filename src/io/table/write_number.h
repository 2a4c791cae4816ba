// Writes the shortest decimal that round-trips a double, like std::to_chars. This is the hot path
// of table writing. Values from 1e-5 to 1e15 need one exact product and no branch.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace unmix::table {

/// The buffer size that `write_number` requires, which exceeds the length of any number.
inline constexpr int kNumberBufferSize = 32;

inline constexpr auto kPowersOfFive = [] {
  std::array<std::uint64_t, 22> powers{1};
  for (std::size_t k = 1; k < powers.size(); ++k) powers[k] = 5 * powers[k - 1];
  return powers;
}();

/// The value digits / 10^n_decimals. `digits` has 16 or 17 digits, padded with trailing zeros.
struct Decimal {
  std::uint64_t digits;
  int n_decimals;
};

/// Requires 1e-5 <= `value` < 1e15. Scales `value` so that adjacent doubles are 1 to 10 apart, and
/// at most one multiple of ten round-trips. If none does, the nearest integer does (as in
/// Giulietti's Schubfach).
inline Decimal compute_shortest_decimal(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  constexpr std::uint64_t kLeadingBit = std::uint64_t{1} << 52;
  const std::uint64_t significand = kLeadingBit | (bits & (kLeadingBit - 1));
  const int exponent = static_cast<int>(bits >> 52) - 1075;
  const int n_decimals = -(exponent * 315'653 >> 20);  // The factor is 2^20 log10(2).

  // `one`, `spacing` and the distances are in units of the last bit of the product.
  const int shift = -exponent - n_decimals;
  const std::uint64_t one = std::uint64_t{1} << shift;
  const std::uint64_t spacing = kPowersOfFive[n_decimals];
  const __uint128_t product = __uint128_t{significand} * spacing;
  const auto floor = static_cast<std::uint64_t>(product >> (shift & 63));
  const std::uint64_t above_floor = static_cast<std::uint64_t>(product) & (one - 1);
  const std::uint64_t nearest = floor + (2 * above_floor + floor % 2 > one ? 1 : 0);

  const std::uint64_t nearest_ten = (floor + 5) / 10 * 10;
  const auto distance_to_ten = static_cast<std::int64_t>((nearest_ten - floor) * one - above_floor);
  // Uses a mask, because a branch would be unpredictable.
  const std::uint64_t use_ten_mask =
      2 * std::abs(distance_to_ten) < static_cast<std::int64_t>(spacing) ? ~0ULL : 0;
  return {nearest + ((nearest_ten - nearest) & use_ten_mask), n_decimals};
}

/// Returns the digits of `number` < 10^8, one per byte, with the first digit in the lowest byte.
/// Splits it into groups of four, two and one digits within a single word.
inline std::uint64_t split_eight_digits(std::uint32_t number) {
  const std::uint64_t fours = number / 10'000 | std::uint64_t{number % 10'000} << 32;
  const std::uint64_t hundreds = (fours * 10'486 >> 20) & 0x0000007F0000007F;
  const std::uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
  const std::uint64_t tens = (pairs * 103 >> 10) & 0x000F000F000F000F;
  return tens | (pairs - 10 * tens) << 8;
}

/// Returns a pointer past the number. Magnitudes from 1e-5 up to 1e15 use fixed notation.
inline char* write_number(char* cursor, double value, char decimal_mark) {
  const double magnitude = std::abs(value);
  if (!(magnitude >= 1e-5 && magnitude < 1e15)) [[unlikely]] {
    if (std::isnan(value)) return std::copy_n("NaN", 3, cursor);
    char* const end = std::to_chars(cursor, cursor + kNumberBufferSize, value).ptr;
    std::replace(cursor, end, '.', decimal_mark);
    return end;
  }
  *cursor = '-';
  cursor += value < 0 ? 1 : 0;

  constexpr std::uint64_t kTenPow8 = 100'000'000;
  const auto [digits, n_decimals] = compute_shortest_decimal(magnitude);
  const int n_leading = std::max(1, (digits < kTenPow8 * kTenPow8 ? 16 : 17) - n_decimals);
  // Multiplying the integer part by ten inserts a zero digit as a placeholder for the decimal mark.
  const std::uint64_t integer_part = static_cast<std::int64_t>(magnitude);
  const std::uint64_t padded_digits =
      digits + 9 * integer_part * (kPowersOfFive[n_decimals] << n_decimals);
  const auto high_digits = static_cast<std::uint32_t>(padded_digits / kTenPow8 / kTenPow8);
  const std::uint64_t middle_digits =
      split_eight_digits(padded_digits / kTenPow8 - high_digits * kTenPow8);
  const std::uint64_t low_digits = split_eight_digits(padded_digits % kTenPow8);

  const auto write_eight_digits = [](char* destination, std::uint64_t packed_digits) {
    packed_digits |= 0x3030303030303030;
    std::memcpy(destination, &packed_digits, sizeof packed_digits);
  };
  // The number has 17 to 23 characters, and any before the last 18 are zeros.
  const int length = n_leading + 1 + n_decimals;
  write_eight_digits(cursor, 0);
  cursor[std::max(length - 18, 0)] = static_cast<char>('0' + high_digits / 10);
  cursor[length - 17] = static_cast<char>('0' + high_digits % 10);
  write_eight_digits(cursor + length - 16, middle_digits);
  write_eight_digits(cursor + length - 8, low_digits);
  cursor[n_leading] = decimal_mark;
  const int n_zeros =
      (low_digits != 0 ? std::countl_zero(low_digits) : 64 + std::countl_zero(middle_digits)) / 8;
  return cursor + (n_zeros < n_decimals ? length - n_zeros : n_leading);
}

}  // namespace unmix::table
