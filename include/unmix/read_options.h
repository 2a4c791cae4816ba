#pragma once

#include <optional>
#include <string>

#include "unmix/export.h"
#include "unmix/types.h"

namespace UNMIX_EXPORT unmix {

/// Properties that a file does not specify. Unset ones are inferred; ambiguous input is rejected.
struct ReadOptions {
  /// Tables, NPY and MAT: each row is a channel, not a sample.
  bool transpose = false;
  /// In Hz; overrides the file's rate.
  std::optional<double> sampling_rate{};
  /// MAT: the variable to read, such as "x" or "data.signal".
  std::string variable{};

  /// Tables: a space matches any run of blanks.
  std::optional<char> delimiter{};
  std::optional<char> decimal_mark{};
  /// Tables: whether the first row holds names.
  std::optional<bool> header{};
  /// Tables: the number of lines above the header, or above the data if there is none.
  std::optional<Index> skip_lines{};
  /// Tables: an iconv encoding name, such as "windows-1252".
  std::string encoding = "UTF-8";

  Execution execution{};
};

}  // namespace unmix
