// The HTML types of the reports.
#pragma once

#include <string>

#include "unmix/export.h"

namespace UNMIX_EXPORT unmix {

/// Markup that is inserted into a page verbatim. A plain string is always text, and is escaped.
struct Html {
  std::string markup{};

  Html& operator+=(const Html& other) {
    markup += other.markup;
    return *this;
  }
  friend Html operator+(Html left, const Html& right) {
    left += right;
    return left;
  }
};

/// A part of a page, with a heading and a link in the page's menu.
struct Section {
  std::string title{};
  Html body{};
};

}  // namespace unmix
