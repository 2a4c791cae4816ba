#include "input_options.h"

#include "unmix/workflow.h"

namespace unmix::cli {
namespace {

char parse_delimiter(const std::string& text) {
  if (text == "comma") return ',';
  if (text == "semicolon") return ';';
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "space") return ' ';
  if (text.size() != 1)
    throw OptionError("expected comma, semicolon, tab, space or a single character");
  return text.front();
}

char parse_decimal_mark(const std::string& text) {
  if (text == "." || text == "point") return '.';
  if (text == "," || text == "comma") return ',';
  throw OptionError("expected point or comma");
}

}  // namespace

void InputOptions::declare_arguments(Arguments& arguments, const std::string& help) {
  arguments.add_positional("INPUT", paths, help);
  arguments.begin_group("Reading");
  arguments.record_options(recorded_tokens);
  arguments.add_flag("--transpose", "Each row of a table or an array is a channel",
                     read_options.transpose);
  arguments.add_option("--rate", "HZ", "Sampling rate; overrides the value in the file",
                       read_options.sampling_rate);
  arguments.add_option("--variable", "NAME", "The variable of a MAT file", read_options.variable);
  arguments.add_custom_option(
      "--delimiter", "D", "comma, semicolon, tab, space or a character",
      [this](const std::string& text) { read_options.delimiter = parse_delimiter(text); });
  arguments.add_custom_option(
      "--decimal", "MARK", "point or comma",
      [this](const std::string& text) { read_options.decimal_mark = parse_decimal_mark(text); });
  arguments.add_flag("--header", "The first row contains channel names",
                     [this] { read_options.header = true; });
  arguments.add_flag("--no-header", "The first row contains data",
                     [this] { read_options.header = false; });
  arguments.add_option("--skip-lines", "N", "Number of lines to skip before the table",
                       read_options.skip_lines);
  arguments.add_option("--encoding", "NAME",
                       "Text encoding of a non-UTF-8 table, such as windows-1252",
                       read_options.encoding);
  arguments.begin_group("Options");
}

void InputOptions::declare_channel_selection(Arguments& arguments) {
  arguments.begin_group("Reading");
  arguments.add_option("--channels", "LIST",
                       "Names, patterns (Fp*), types (type:eeg) or indices (0-7)",
                       channel_selection.include);
  arguments.add_option("--exclude", "LIST", "Channels to exclude, in the syntax of --channels",
                       channel_selection.exclude);
  arguments.begin_group("Options");
}

Dataset InputOptions::open_dataset(Console& console, const Result* fit_result) const {
  ReadOptions options = read_options;
  options.execution = console.get_execution();
  Dataset dataset = fit_result != nullptr ? open_with_saved_options(*fit_result, paths, options)
                                          : Dataset(paths, options);
  for (const std::string& warning : dataset.get_warnings()) console.print_warning(warning);
  console.print_notes(dataset.get_notes());
  return dataset;
}

}  // namespace unmix::cli
