#include "report/path.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace unmix::report {
namespace {

long to_tenths(double pixels) {
  constexpr double kMaxCoordinate = 1e5;
  return std::lround(std::clamp(pixels, -kMaxCoordinate, kMaxCoordinate) * Path::kScale);
}

void append_number(std::string& text, long number) { text += std::to_string(number); }

}  // namespace

void Path::move_to(double x, double y) { append_command('m', x, y); }

// Coordinate pairs that follow an "m" command are implicit line commands.
void Path::line_to(double x, double y) { append_command(' ', x, y); }

void Path::add_dot(double x, double y) {
  move_to(x, y);
  data_ += "h0";
}

void Path::add_rectangle(double left, double top, double right, double bottom) {
  move_to(left, top);
  const long width = to_tenths(right) - x_;
  data_ += std::format("h{}v{}h{}z", width, to_tenths(bottom) - y_, -width);
}

void Path::add_point(double x, double y) {
  if (starts_subpath_) move_to(x, y);
  line_to(x, y);  // Also after `move_to`, so that an isolated point is visible.
  starts_subpath_ = false;
}

void Path::append_command(char command, double x, double y) {
  const long dx = to_tenths(x) - x_;
  const long dy = to_tenths(y) - y_;
  x_ += dx;
  y_ += dy;
  data_ += command;
  append_number(data_, dx);
  if (dy >= 0) data_ += ' ';
  append_number(data_, dy);
}

}  // namespace unmix::report
