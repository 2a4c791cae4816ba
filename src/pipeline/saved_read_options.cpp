// Reads new files with the read options saved in a model.
#include "io/channel_matching.h"
#include "io/recording_file.h"
#include "unmix/workflow.h"

namespace unmix {
namespace {

/// Fills the unset fields of `options` from `saved`. The caller handles `sampling_rate`.
ReadOptions merge_options(ReadOptions options, const ReadOptions& saved) {
  options.transpose = options.transpose || saved.transpose;
  if (options.variable.empty()) options.variable = saved.variable;
  if (!options.delimiter) options.delimiter = saved.delimiter;
  if (!options.decimal_mark) options.decimal_mark = saved.decimal_mark;
  if (!options.header) options.header = saved.header;
  if (!options.skip_lines) options.skip_lines = saved.skip_lines;
  if (options.encoding == ReadOptions{}.encoding) options.encoding = saved.encoding;
  return options;
}

/// Also compares the presence of names: a file whose header `skip_lines` skipped would still match
/// by index.
bool has_model_channels(const Dataset& dataset, const Model& model) {
  const auto is_name = [](const std::string& key) { return !key.empty() && key[0] != '#'; };
  return !dataset.match_channels(model.channels).empty() &&
         std::ranges::any_of(model.channels, is_name) == has_names(dataset.get_channels());
}

}  // namespace

Dataset open_with_saved_options(const Result& result,
                                const std::vector<std::filesystem::path>& paths,
                                const ReadOptions& options) {
  const auto open_dataset = [&](const ReadOptions& effective_options) {
    Dataset dataset(paths, effective_options);
    // The fit's rate is for files that state none.
    if (!effective_options.sampling_rate && result.read_options.sampling_rate) {
      dataset.set_missing_rate(*result.read_options.sampling_rate);
    }
    return dataset;
  };
  const ReadOptions& saved = result.read_options;
  const bool has_saved_options = saved.transpose || !saved.variable.empty() || saved.delimiter ||
                                 saved.decimal_mark || saved.header || saved.skip_lines ||
                                 saved.encoding != ReadOptions{}.encoding;
  const Format* format = paths.empty() ? nullptr : find_format_by_extension(paths.front());
  if (!has_saved_options ||
      (format != nullptr && format->extensions.front() != result.input_format)) {
    return open_dataset(options);
  }
  // A pipe can be read only once.
  const auto is_regular = [](const auto& path) { return std::filesystem::is_regular_file(path); };
  if (!std::ranges::all_of(paths, is_regular)) return open_dataset(merge_options(options, saved));
  try {
    Dataset dataset = open_dataset(merge_options(options, saved));
    if (has_model_channels(dataset, result.model)) return dataset;
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
    // The saved options do not apply to these files. If they are unreadable, the next call throws.
  }
  return open_dataset(options);
}

}  // namespace unmix
