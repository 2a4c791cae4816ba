// Self-contained HTML pages, from the Mustache templates in assets/.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "unmix/html.h"

namespace unmix::report {

/// Returns the contents of assets/`name`, which the build embeds in the library.
std::string_view get_asset(std::string_view name);

/// Escapes `text` for use as element content or as a quoted attribute value.
Html escape_html(std::string_view text);

/// Template variables. Use {{name}} for text, {{{name}}} for `Html`, and a section
/// {{#name}}...{{/name}} for flags and lists. Empty text or markup also disables a section.
class TemplateContext {
 public:
  TemplateContext& set_text(std::string name, std::string value);
  TemplateContext& set_html(std::string name, Html value);
  TemplateContext& set_flag(std::string name, bool value);
  TemplateContext& set_list(std::string name, std::vector<TemplateContext> items);

 private:
  friend struct MustacheContext;
  std::vector<std::pair<std::string, std::string>> strings_;
  std::vector<std::pair<std::string, std::vector<TemplateContext>>> lists_;
};

Html render_template(std::string_view template_name, const TemplateContext& context);

Html render_paragraph(std::string_view text);

/// Selects the style of a notice, which is a highlighted message box.
enum class Severity : unsigned char { success, note, warning };
Html render_notice(Severity severity, std::string_view text);

/// The first `n_text_columns` columns are left-aligned, the others are styled as numbers. A long
/// table scrolls.
Html render_table(const std::vector<std::string>& header,
                  const std::vector<std::vector<std::string>>& rows, int n_text_columns = 1);

Html render_figure(std::string_view title, Html content, std::string_view caption = {});

/// Lays out `cells` in columns of equal width, or stacked on a narrow screen.
Html render_columns(const std::vector<Html>& cells);

/// A labelled value in the page header.
struct SummaryItem {
  std::string label{};
  std::string value{};
};

struct Page {
  /// The page type, such as "Fit report".
  std::string kind{};
  std::string title{};
  std::string introduction{};
  std::vector<SummaryItem> summary_items{};
  std::vector<Section> sections{};
  /// Pinned to the bottom of the viewport.
  Html toolbar{};
  /// Asset names, in addition to page.css and plot.css.
  std::vector<std::string> styles{};
  std::vector<std::string> scripts{};
};

std::string render_page(const Page& page);

}  // namespace unmix::report
