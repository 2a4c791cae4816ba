// Plots as inline SVG. Colours come from plot.css and follow the light or dark theme.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "report/axis.h"
#include "report/path.h"
#include "unmix/html.h"
#include "unmix/types.h"

namespace unmix::report {

enum class Color : unsigned char { blue, orange, green, purple, red, grey };

/// Returns the class in plot.css that sets the `--color` variable to `color`.
std::string_view get_css_class(Color color);

struct Style {
  Color color = Color::blue;
  /// The legend entry. If empty, the series is omitted from the legend.
  std::string label{};
  /// Line width or point diameter, in pixels.
  double width = 1.6;
  double opacity = 1;
  bool dashed = false;
};

/// In pixels. A plot scales to its container, so `width` should approximate the container's width:
/// 1118 for a single figure, and 535, 340 or 243 in two, three or four columns.
struct Size {
  double width = 535;
  double height = 260;
};

using Values = std::span<const double>;

/// Non-finite values leave a gap, and shapes are clipped to the axis ranges.
class Plot {
 public:
  /// `description` is for screen readers.
  Plot(std::string description, Size size, Axis x, Axis y);

  Plot& add_line(Values x, Values y, const Style& style = {});
  Plot& add_points(Values x, Values y, const Style& style = {.width = 5});
  /// Each bar extends from 0 to `y[i]`. `width` is in the units of x.
  Plot& add_bars(Values x, Values y, double width, const Style& style = {});
  /// Each bar extends from 0 to `x[i]`. `width` is in the units of y.
  Plot& add_horizontal_bars(Values x, Values y, double width, const Style& style = {});
  /// Fills the area between the curves `low` and `high`.
  Plot& add_band(Values x, Values low, Values high, const Style& style = {});
  Plot& add_vertical_line(double x, const Style& style);
  Plot& add_horizontal_line(double y, const Style& style);
  /// Draws `text` starting at (`x`, `y`).
  Plot& add_annotation(double x, double y, std::string_view text, Color color = Color::grey);
  /// Draws a square for each value, at x = column and y = -row. Opacity is 1 at `max_value`, and 0
  /// for values of 0 or less.
  Plot& add_cells(Rows<const double> values, double max_value);

  /// Returns the legend, if any, followed by the SVG element.
  [[nodiscard]] Html to_html() const;

 private:
  [[nodiscard]] double to_pixel_x(double x) const { return x_.to_fraction(x) * area_.width; }
  [[nodiscard]] double to_pixel_y(double y) const { return (1 - y_.to_fraction(y)) * area_.height; }
  Plot& draw_path(const Path& path, std::string_view paint_class, const Style& style);
  [[nodiscard]] std::string render_axes() const;

  std::string description_;
  Size size_;
  Axis x_;
  Axis y_;
  double left_ = 0;
  Size area_;
  std::string shapes_;
  std::string annotations_;
  std::string legend_;
};

/// Renders a square matrix with `Plot::add_cells`, row 0 at the top, and a colour scale. `names`
/// label both axes; labels that do not fit are skipped. If `names` is empty, indices are used.
Html render_heat_map(std::string_view description, double width, Rows<const double> values,
                     double max_value, std::string_view unit,
                     const std::vector<std::string>& names = {});

/// Truncates `name` to `max_characters`, including an ellipsis, at a UTF-8 character boundary.
std::string truncate_label(std::string_view name, std::size_t max_characters);

}  // namespace unmix::report
