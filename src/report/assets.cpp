#include <map>
#include <span>

#include "report/page.h"

namespace unmix::report {
namespace {

// clang-format off
constexpr unsigned char kCommandHtml[] = {
#embed "assets/command.html"
};
constexpr unsigned char kComponentHtml[] = {
#embed "assets/component.html"
};
constexpr unsigned char kComponentsHtml[] = {
#embed "assets/components.html"
};
constexpr unsigned char kFigureHtml[] = {
#embed "assets/figure.html"
};
constexpr unsigned char kGraphCss[] = {
#embed "assets/graph.css"
};
constexpr unsigned char kGraphHtml[] = {
#embed "assets/graph.html"
};
constexpr unsigned char kHeadHtml[] = {
#embed "assets/head.html"
};
constexpr unsigned char kPageCss[] = {
#embed "assets/page.css"
};
constexpr unsigned char kPageHtml[] = {
#embed "assets/page.html"
};
constexpr unsigned char kPlotCss[] = {
#embed "assets/plot.css"
};
constexpr unsigned char kReportCss[] = {
#embed "assets/report.css"
};
constexpr unsigned char kReportJs[] = {
#embed "assets/report.js"
};
constexpr unsigned char kTableHtml[] = {
#embed "assets/table.html"
};
// clang-format on

}  // namespace

std::string_view get_asset(std::string_view name) {
  static const std::map<std::string_view, std::span<const unsigned char>> assets{
      {"command.html", kCommandHtml},
      {"component.html", kComponentHtml},
      {"components.html", kComponentsHtml},
      {"figure.html", kFigureHtml},
      {"graph.css", kGraphCss},
      {"graph.html", kGraphHtml},
      {"head.html", kHeadHtml},
      {"page.css", kPageCss},
      {"page.html", kPageHtml},
      {"plot.css", kPlotCss},
      {"report.css", kReportCss},
      {"report.js", kReportJs},
      {"table.html", kTableHtml}};
  const std::span bytes = assets.at(name);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace unmix::report
