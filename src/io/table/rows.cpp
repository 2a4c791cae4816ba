// Splits the text of a table into rows.
#include <algorithm>
#include <atomic>
#include <cstdint>
#include <numeric>

#include "core/thread_pool.h"
#include "io/table/table.h"

namespace unmix::table {
namespace {

constexpr std::size_t kChunkSize = 1 << 20;

/// Returns the end of the row that begins at `start`: `line_end`, a later offset if a quoted cell
/// spans lines, or `std::string_view::npos` if a quote is never closed.
std::size_t find_quoted_row_end(std::string_view text, std::size_t start, std::size_t line_end,
                                char newline) {
  for (std::size_t position = start;
       (position = text.substr(0, line_end).find('"', position)) != std::string_view::npos;) {
    // A quote inside a cell, as in 5" disk, is a literal character.
    const bool is_opening_quote =
        position == start || std::string_view(",;\t| ").contains(text[position - 1]);
    ++position;
    if (!is_opening_quote) continue;
    while ((position = text.find('"', position)) != std::string_view::npos &&
           text.substr(position, 2) == "\"\"")
      position += 2;
    if (position == std::string_view::npos) return std::string_view::npos;
    if (++position > line_end) line_end = std::min(text.find(newline, position), text.size());
  }
  return line_end;
}

/// Also matches a row of only delimiters (a spreadsheet's empty row), the DOS end-of-file marker
/// \x1A, and a Markdown code fence.
[[gnu::always_inline]] inline bool is_blank_row(std::string_view row) {
  if (!row.empty() && row.front() >= '-' && row.front() <= '9') return false;
  return row.find_first_not_of(" \t,;\"\x1A") == std::string_view::npos || row.starts_with("```");
}

/// Returns whether every row was one line, with its quotes closed.
template <class Callback>
bool split_rows(std::string_view text, char newline, const Callback& callback) {
  bool has_single_line_rows = true;
  std::size_t next_quote = text.find('"');
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find(newline, start), text.size());
    if (next_quote < end) {
      const std::size_t row_end = find_quoted_row_end(text, start, end, newline);
      has_single_line_rows &= row_end == end;
      if (row_end != std::string_view::npos) end = row_end;
      next_quote = text.find('"', end);
    }
    std::string_view row = text.substr(start, end - start);
    while (row.ends_with('\r')) row.remove_suffix(1);
    if (!is_blank_row(row)) callback(row);
  }
  return has_single_line_rows;
}

std::string_view strip_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

/// Splits `text` at line ends into chunks of about `kChunkSize` bytes.
std::vector<std::string_view> split_into_chunks(std::string_view text, char newline) {
  std::vector<std::string_view> parts;
  for (; !text.empty(); text.remove_prefix(parts.back().size())) {
    parts.push_back(text.substr(0, std::min(text.find(newline, kChunkSize), text.size() - 1) + 1));
  }
  return parts;
}

/// Uses 8-bit counters, which give the compiler eight times as many vector lanes.
Index count_line_ends(std::string_view text, char newline) {
  constexpr std::size_t kRunLength = 240;
  Index total = 0;
  for (; !text.empty(); text.remove_prefix(std::min(kRunLength, text.size()))) {
    std::uint8_t count = 0;
    for (const char byte : text.substr(0, kRunLength)) count += byte == newline ? 1 : 0;
    total += count;
  }
  return total;
}

/// Reserves one row slot per line of each chunk, then compacts the used slots. Returns whether
/// every row was a single line.
bool find_rows_in_chunks(const std::vector<std::string_view>& chunks, char newline,
                         ThreadPool& thread_pool, Layout& layout) {
  std::vector<Index> starts(chunks.size() + 1);
  thread_pool.run_tasks(std::ssize(chunks), [&](Index chunk, int) {
    starts[chunk + 1] = count_line_ends(chunks[chunk], newline) + !chunks[chunk].ends_with(newline);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  layout.row_memory = {1, starts.back(), starts.back()};
  std::string_view* const rows = layout.row_memory.get_rows().data;

  std::vector<std::string_view*> ends(chunks.size());
  std::atomic<bool> has_single_line_rows = true;
  std::atomic<bool> has_comments = false;
  thread_pool.run_tasks(std::ssize(chunks), [&](Index chunk, int) {
    std::string_view* end = rows + starts[chunk];
    const auto append_row = [&](std::string_view row) {
      *end++ = row;
      if (row.front() == '#') has_comments = true;
    };
    if (!split_rows(chunks[chunk], newline, append_row)) has_single_line_rows = false;
    ends[chunk] = end;
  });
  std::string_view* end = rows;
  for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) {
    std::string_view* const first = rows + starts[chunk];
    end = first == end ? ends[chunk] : std::copy(first, ends[chunk], end);
  }
  layout.rows = {rows, end};
  layout.has_comments = has_comments;
  return has_single_line_rows;
}

}  // namespace

char detect_newline(std::string_view text) { return !text.contains('\n') ? '\r' : '\n'; }

void for_each_row(std::string_view text, const std::function<void(std::string_view)>& callback) {
  split_rows(strip_byte_order_mark(text), detect_newline(text), callback);
}

void find_rows(std::string_view text, Layout& layout, const Execution& execution) {
  text = strip_byte_order_mark(text);
  const char newline = detect_newline(text);
  ThreadPool thread_pool(execution);
  const std::vector<std::string_view> chunks = split_into_chunks(text, newline);
  if (!find_rows_in_chunks(chunks, newline, thread_pool, layout) && chunks.size() > 1) {
    find_rows_in_chunks({text}, newline, thread_pool,
                        layout);  // A chunk may have started inside a quoted cell.
  }
}

}  // namespace unmix::table
