#include "report/plot.h"

#include <gmock/gmock.h>

#include <array>
#include <cmath>

#include "report/page.h"

namespace unmix::report {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::vector<std::string> get_tick_labels(const Axis& axis, int max_count) {
  std::vector<std::string> texts;
  for (const Tick& tick : axis.choose_ticks(max_count)) texts.push_back(tick.text);
  return texts;
}

TEST(Axis, ChoosesRoundTicks) {
  EXPECT_THAT(get_tick_labels({.low = -0.25, .high = 0.6}, 5),
              ElementsAre("−0.2", "0", "0.2", "0.4", "0.6"));
  EXPECT_THAT(get_tick_labels({.low = 0, .high = 2, .kind = Axis::Kind::integer}, 10),
              ElementsAre("0", "1", "2"));
  EXPECT_THAT(get_tick_labels({.low = 3e-7, .high = 2, .kind = Axis::Kind::logarithmic}, 4),
              ElementsAre("1e-6", "1e-4", "0.01", "1"));
}

TEST(Axis, HasNonEmptyRangeForDegenerateValues) {
  for (const auto kind : {Axis::Kind::linear, Axis::Kind::logarithmic}) {
    for (const std::vector<double>& values : {std::vector<double>{}, {0}, {5, 5}, {NAN, -1e-13}}) {
      const Axis axis = fit_axis("", values, kind);
      EXPECT_LT(axis.low, axis.high);
      EXPECT_FALSE(axis.choose_ticks(5).empty());
    }
  }
}

TEST(Plot, MapsValuesToPixelsAndSkipsNan) {
  const Axis hidden{.low = 0, .high = 4, .kind = Axis::Kind::hidden};
  Plot plot("", {56, 47}, hidden, hidden);  // The area is 40 x 40.
  plot.add_line(std::array{0.0, 1.0, 2.0, 4.0}, std::array<double, 4>{0, 3, NAN, 4});
  EXPECT_THAT(plot.to_html().markup, HasSubstr(R"(d="m0 400 0 0 100-300m300-100 0 0")"));
}

TEST(Page, EscapesHtmlAndTemplateSyntax) {
  const std::string name = R"(<b onclick="x">{{title}})";
  const std::array values{1.0};
  Plot plot(name, {}, {.label = name}, {.ticks = {{0, name}}});
  plot.add_points(values, values, {.label = name}).add_annotation(0, 0, name);
  const Html body = render_figure(name, plot.to_html(), name) + render_table({name}, {{name}}) +
                    render_paragraph(name) + render_notice(Severity::note, name) +
                    render_heat_map(name, 300, {values.data(), 1, 1, 1}, 1, name, {name});
  const std::string page = render_page({name, name, name, {{name, name}}, {{name, body}}});
  EXPECT_THAT(page, Not(HasSubstr("<b on")));
  EXPECT_THAT(page, HasSubstr("<h1>&lt;b onclick=&quot;x&quot;&gt;{{title}}</h1>"));
}

TEST(Plot, TruncatesLabelsAtUtf8Boundaries) {
  EXPECT_EQ(truncate_label("größe", 5), "größe");
  EXPECT_EQ(truncate_label("größe", 4), "grö…");
}

}  // namespace
}  // namespace unmix::report
