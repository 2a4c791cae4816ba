#include "report/page.h"

#include <memory>
#include <mustache.hpp>
#include <stdexcept>

#include "unmix/types.h"

namespace unmix::report {

namespace mustache = kainjow::mustache;

struct MustacheContext {
  static mustache::data to_data(const TemplateContext& context) {
    mustache::data data;
    for (const auto& [name, value] : context.strings_) {
      data.set(name, value.empty() ? mustache::data(false) : mustache::data(value));
    }
    for (const auto& [name, items] : context.lists_) {
      mustache::data list(mustache::data::type::list);
      for (const TemplateContext& item : items) list.push_back(to_data(item));
      data.set(name, list);
    }
    return data;
  }
};

namespace {

std::vector<TemplateContext> make_table_cells(const std::vector<std::string>& texts,
                                              int n_text_columns) {
  std::vector<TemplateContext> cells(texts.size());
  for (Index column = 0; column < std::ssize(texts); ++column) {
    cells[column].set_text("text", texts[column]).set_flag("number", column >= n_text_columns);
  }
  return cells;
}

Html concatenate_assets(const std::vector<std::string>& names) {
  Html joined;
  for (const std::string& name : names) joined.markup += get_asset(name);
  return joined;
}

}  // namespace

Html escape_html(std::string_view text) { return {mustache::html_escape(std::string(text))}; }

TemplateContext& TemplateContext::set_text(std::string name, std::string value) {
  strings_.emplace_back(std::move(name), std::move(value));
  return *this;
}

TemplateContext& TemplateContext::set_html(std::string name, Html value) {
  return set_text(std::move(name), std::move(value.markup));
}

TemplateContext& TemplateContext::set_flag(std::string name, bool value) {
  return set_text(std::move(name), value ? "true" : "");
}

TemplateContext& TemplateContext::set_list(std::string name, std::vector<TemplateContext> items) {
  lists_.emplace_back(std::move(name), std::move(items));
  return *this;
}

Html render_template(std::string_view template_name, const TemplateContext& context) {
  mustache::mustache parsed{std::string(get_asset(template_name))};
  Html result;
  parsed.render(MustacheContext::to_data(context),
                [&](const std::string& chunk) { result.markup += chunk; });
  if (!parsed.is_valid()) {
    throw std::logic_error(std::string(template_name) + ": " + parsed.error_message());
  }
  return result;
}

Html render_paragraph(std::string_view text) {
  return Html{"<p>"} + escape_html(text) + Html{"</p>\n"};
}

Html render_notice(Severity severity, std::string_view text) {
  const std::string name = severity == Severity::success ? "good"
                           : severity == Severity::note  ? "note"
                                                         : "warning";
  return Html{"<p class=\"notice " + name + "\">"} + escape_html(text) + Html{"</p>\n"};
}

Html render_table(const std::vector<std::string>& header,
                  const std::vector<std::vector<std::string>>& rows, int n_text_columns) {
  std::vector<TemplateContext> body(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    body[row].set_list("cells", make_table_cells(rows[row], n_text_columns));
  }
  return render_template("table.html",
                         TemplateContext()
                             .set_list("header", make_table_cells(header, n_text_columns))
                             .set_list("rows", std::move(body)));
}

Html render_figure(std::string_view title, Html content, std::string_view caption) {
  return render_template("figure.html", TemplateContext()
                                            .set_text("title", std::string(title))
                                            .set_html("content", std::move(content))
                                            .set_text("caption", std::string(caption)));
}

Html render_columns(const std::vector<Html>& cells) {
  Html result{"<div class=\"columns\">\n"};
  for (const Html& cell : cells) result += Html{"<div>"} + cell + Html{"</div>\n"};
  return result + Html{"</div>\n"};
}

std::string render_page(const Page& page) {
  std::vector<TemplateContext> facts;
  for (const SummaryItem& item : page.summary_items) {
    facts.emplace_back().set_text("label", item.label).set_text("value", item.value);
  }
  std::vector<TemplateContext> sections;
  for (const Section& section : page.sections) {
    const std::string id = "section-" + std::to_string(sections.size() + 1);
    sections.emplace_back()
        .set_text("id", id)
        .set_text("title", section.title)
        .set_html("body", section.body);
  }
  TemplateContext context;
  context.set_text("kind", page.kind)
      .set_text("title", page.title)
      .set_text("introduction", page.introduction)
      .set_text("version", std::string(get_version()))
      .set_list("facts", std::move(facts))
      .set_list("sections", std::move(sections))
      .set_html("toolbar", page.toolbar)
      .set_html("style",
                concatenate_assets({"page.css", "plot.css"}) + concatenate_assets(page.styles))
      .set_html("script", concatenate_assets(page.scripts));
  return render_template("page.html", context).markup;
}

}  // namespace unmix::report
