#pragma once

#include <string>

namespace unmix::report {

/// The `d` attribute of an SVG path. Points are given in pixels and written as relative offsets in
/// integer tenths of a pixel, which halves the size. The viewBox must be scaled by `kScale`.
class Path {
 public:
  static constexpr int kScale = 10;

  void move_to(double x, double y);
  void line_to(double x, double y);
  /// Adds a zero-length stroke, which round line caps render as a dot.
  void add_dot(double x, double y);
  void add_rectangle(double left, double top, double right, double bottom);
  /// Starts a subpath at (`x`, `y`) after `end_subpath`, and otherwise draws a line to that point.
  void add_point(double x, double y);
  void end_subpath() { starts_subpath_ = true; }

  [[nodiscard]] const std::string& data() const { return data_; }

 private:
  void append_command(char command, double x, double y);

  std::string data_;
  long x_ = 0;
  long y_ = 0;
  bool starts_subpath_ = true;
};

}  // namespace unmix::report
