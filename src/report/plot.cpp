#include "report/plot.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>

#include "report/page.h"

namespace unmix::report {
namespace {

constexpr double kTopMargin = 5;
constexpr double kRightMargin = 8;
constexpr double kTextHeight = 16;
constexpr double kCharacterWidth = 6.3;
constexpr int kShadeCount = 12;

bool is_utf8_lead_byte(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

double compute_max_tick_width(const std::vector<Tick>& ticks) {
  Index max_length = 0;
  for (const Tick& tick : ticks) {
    max_length = std::max(max_length, std::ranges::count_if(tick.text, is_utf8_lead_byte));
  }
  return static_cast<double>(max_length) * kCharacterWidth;
}

std::string render_svg_text(double x, double y, std::string_view classes, std::string_view text) {
  return std::format(R"(<text x="{:.1f}" y="{:.1f}" class="{}">{}</text>)", x, y, classes,
                     escape_html(text).markup);
}

}  // namespace

std::string_view get_css_class(Color color) {
  constexpr std::array kNames{"blue", "orange", "green", "purple", "red", "grey"};
  return kNames.at(static_cast<std::size_t>(color));
}

Plot::Plot(std::string description, Size size, Axis x, Axis y)
    : description_(std::move(description)), size_(size), x_(std::move(x)), y_(std::move(y)) {
  const double bottom =
      (x_.kind == Axis::Kind::hidden ? 2 : kTextHeight + 2) + (x_.label.empty() ? 0 : kTextHeight);
  area_.height = size.height - kTopMargin - bottom;
  y_.ticks = y_.choose_ticks(std::max(4, static_cast<int>(area_.height / 26)));
  // A minimum left margin aligns most stacked plots.
  left_ = (y_.ticks.empty() ? kRightMargin : std::max(compute_max_tick_width(y_.ticks), 20.0) + 7) +
          (y_.label.empty() ? 0 : kTextHeight + 2);
  area_.width = size.width - left_ - kRightMargin;
  x_.ticks = x_.choose_ticks(std::max(5, static_cast<int>(area_.width / 42)));
}

Plot& Plot::add_line(Values x, Values y, const Style& style) {
  Path path;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (std::isfinite(to_pixel_x(x[i]) + to_pixel_y(y[i]))) {
      path.add_point(to_pixel_x(x[i]), to_pixel_y(y[i]));
    } else {
      path.end_subpath();
    }
  }
  return draw_path(path, "stroke", style);
}

Plot& Plot::add_points(Values x, Values y, const Style& style) {
  Path path;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (std::isfinite(to_pixel_x(x[i]) + to_pixel_y(y[i])))
      path.add_dot(to_pixel_x(x[i]), to_pixel_y(y[i]));
  }
  return draw_path(path, "stroke", style);
}

Plot& Plot::add_bars(Values x, Values y, double width, const Style& style) {
  const double base = to_pixel_y(std::clamp(0.0, y_.low, y_.high));
  Path path;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (y[i] == 0 || !std::isfinite(to_pixel_y(y[i]))) continue;
    path.add_rectangle(to_pixel_x(x[i] - width / 2), to_pixel_y(y[i]), to_pixel_x(x[i] + width / 2),
                       base);
  }
  return draw_path(path, "fill", style);
}

Plot& Plot::add_horizontal_bars(Values x, Values y, double width, const Style& style) {
  const double base = to_pixel_x(std::clamp(0.0, x_.low, x_.high));
  Path path;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (x[i] == 0 || !std::isfinite(to_pixel_x(x[i]))) continue;
    path.add_rectangle(base, to_pixel_y(y[i] + width / 2), to_pixel_x(x[i]),
                       to_pixel_y(y[i] - width / 2));
  }
  return draw_path(path, "fill", style);
}

Plot& Plot::add_band(Values x, Values low, Values high, const Style& style) {
  Path path;
  for (std::size_t first = 0, last = 0; first < x.size(); first = ++last) {
    for (; last < x.size() && std::isfinite(low[last] + high[last]); ++last) {
      path.add_point(to_pixel_x(x[last]), to_pixel_y(high[last]));
    }
    for (std::size_t i = last; i-- > first;) path.add_point(to_pixel_x(x[i]), to_pixel_y(low[i]));
    path.end_subpath();
  }
  return draw_path(path, "band", style);
}

Plot& Plot::add_vertical_line(double x, const Style& style) {
  return add_line(std::array{x, x}, std::array{y_.low, y_.high}, style);
}

Plot& Plot::add_horizontal_line(double y, const Style& style) {
  return add_line(std::array{x_.low, x_.high}, std::array{y, y}, style);
}

Plot& Plot::add_annotation(double x, double y, std::string_view text, Color color) {
  annotations_ += render_svg_text(left_ + to_pixel_x(x), kTopMargin + to_pixel_y(y),
                                  std::format("mark {}", get_css_class(color)), text);
  return *this;
}

Plot& Plot::add_cells(Rows<const double> values, double max_value) {
  const auto quantize_shade = [&](double value) {
    return std::isnan(value) ? 0
                             : std::lround(std::clamp(value / max_value, 0.0, 1.0) * kShadeCount);
  };
  std::array<Path, kShadeCount + 1> paths;
  for (Index row = 0; row < values.n_rows; ++row) {
    const double* row_values = values.row(row);
    for (Index first = 0, last = 0; first < values.n_columns; first = last) {
      const long shade = quantize_shade(row_values[first]);
      while (last < values.n_columns && quantize_shade(row_values[last]) == shade) ++last;
      paths.at(shade).add_rectangle(to_pixel_x(first - 0.5), to_pixel_y(0.5 - row),
                                    to_pixel_x(last - 0.5), to_pixel_y(-0.5 - row));
    }
  }
  for (int shade = 1; shade <= kShadeCount; ++shade) {
    draw_path(paths.at(shade), "fill", {.opacity = shade / double{kShadeCount}});
  }
  return *this;
}

Plot& Plot::draw_path(const Path& path, std::string_view paint_class, const Style& style) {
  if (path.data().empty()) return *this;
  const std::string classes =
      std::format("{}{}", get_css_class(style.color), style.dashed ? " dashed" : "");
  const std::string opacity =
      style.opacity < 1 ? std::format(R"( opacity="{:.2f}")", style.opacity) : "";
  shapes_ += std::format(R"(<path class="{} {}" stroke-width="{:.0f}"{} d="{}"/>)", paint_class,
                         classes, style.width * Path::kScale, opacity, path.data());
  if (!style.label.empty()) {
    legend_ += std::format(R"(<span><i class="{}"></i>{}</span>)", classes,
                           escape_html(style.label).markup);
  }
  return *this;
}

std::string Plot::render_axes() const {
  const double bottom = kTopMargin + area_.height;
  std::string grid;
  std::string text;
  for (const Tick& tick : x_.ticks) {
    const double x = left_ + to_pixel_x(tick.value);
    grid += std::format("M{:.1f} {}V{:.1f}", x, kTopMargin, bottom + 3);
    text += render_svg_text(x, bottom + kTextHeight - 1, "centre", tick.text);
  }
  for (const Tick& tick : y_.ticks) {
    const double y = kTopMargin + to_pixel_y(tick.value);
    grid += std::format("M{:.1f} {:.1f}h{:.1f}", left_ - 3, y, area_.width + 3);
    text += render_svg_text(left_ - 6, y + 4, "end", tick.text);
  }
  if (!x_.label.empty()) {
    text += render_svg_text(left_ + area_.width / 2, size_.height - 3, "centre label", x_.label);
  }
  if (!y_.label.empty()) {
    text +=
        std::format(R"svg(<g transform="rotate(-90)">{}</g>)svg",
                    render_svg_text(-kTopMargin - area_.height / 2, 10, "centre label", y_.label));
  }
  return std::format(
      R"(<path class="grid" d="{}"/><path class="axis" d="M{:.1f} {}V{:.1f}h{:.1f}"/>{})", grid,
      left_, kTopMargin, bottom, area_.width, text);
}

Html Plot::to_html() const {
  const std::string legend = legend_.empty() ? "" : R"(<div class="legend">)" + legend_ + "</div>";
  // The inner svg element clips shapes to the plot area.
  return {std::format(
      R"({}<svg class="plot" viewBox="0 0 {} {}" role="img" aria-label="{}">{})"
      R"(<svg x="{:.1f}" y="{}" width="{:.1f}" height="{:.1f}" viewBox="0 0 {:.0f} {:.0f}">{}</svg>)"
      "{}</svg>\n",
      legend, size_.width, size_.height, escape_html(description_).markup, render_axes(), left_,
      kTopMargin, area_.width, area_.height, area_.width * Path::kScale,
      area_.height * Path::kScale, shapes_, annotations_)};
}

Html render_heat_map(std::string_view description, double width, Rows<const double> values,
                     double max_value, std::string_view unit,
                     const std::vector<std::string>& names) {
  const auto count = static_cast<double>(values.n_rows);
  Axis x{.low = -0.5, .high = count - 0.5, .kind = Axis::Kind::integer};
  Axis y{.low = 0.5 - count, .high = 0.5};
  const auto n_characters = static_cast<std::size_t>((width - 90) / count / kCharacterWidth);
  const auto name_step = static_cast<std::size_t>(count * kTextHeight / width) + 1;
  for (std::size_t row = 0; row < names.size(); row += name_step) {
    y.ticks.push_back({-static_cast<double>(row), truncate_label(names[row], 12)});
    if (n_characters >= 3) x.ticks.push_back({1.0 * row, truncate_label(names[row], n_characters)});
  }
  if (names.empty()) {
    for (const Tick& tick : x.choose_ticks(10)) y.ticks.push_back({-tick.value, tick.text});
  }
  const double height = width - std::max(compute_max_tick_width(y.ticks), 20.0) + 8;
  const std::string color_scale = std::format(
      R"(<div class="legend"><span>0 <i class="blue shades"></i>{:.2g} {}</span></div>)", max_value,
      escape_html(unit).markup);
  return Html{color_scale} + Plot(std::string(description), {width, height}, x, y)
                                 .add_cells(values, max_value)
                                 .to_html();
}

std::string truncate_label(std::string_view name, std::size_t max_characters) {
  std::size_t n_characters = 0;
  std::size_t prefix_size = 0;
  for (std::size_t byte = 0; byte < name.size(); ++byte) {
    if (!is_utf8_lead_byte(name[byte])) continue;
    if (++n_characters > max_characters) return std::string(name.substr(0, prefix_size)) + "…";
    prefix_size = byte;
  }
  return std::string(name);
}

}  // namespace unmix::report
