#include "io/formats/mat.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "core/modules.h"
#include "io/stored_array.h"
#include "io/table/table.h"
#include "io/text.h"
#include "recording/wrappers.h"
#include "unmix/signals.h"

namespace unmix {
namespace mat {
namespace {

using NamedArrays = std::vector<std::pair<std::string, const MatValue*>>;

/// Recursively collects real numeric arrays and cell arrays of them, under dotted names such as
/// "data.signal".
void collect_arrays(const MatValue& parent, const std::string& prefix, NamedArrays& arrays) {
  if (parent.get_element_count() != 1) return;
  for (const std::string& name : parent.field_names) {
    const MatValue& value = parent.get_field(name);
    const auto is_matrix = [](const MatValue& cell) {
      return cell.numbers != nullptr && cell.size() > 1;
    };
    if ((value.numbers != nullptr && value.size() > 0) ||
        std::ranges::any_of(value.cells, is_matrix)) {
      arrays.emplace_back(prefix + name, &value);
    }
    collect_arrays(value, prefix + name + ".", arrays);
  }
}

std::string format_array_list(const NamedArrays& arrays) {
  std::vector<std::string> entries;
  for (const auto& [name, value] : arrays) {
    std::string shape;
    for (const Index size : value->shape)
      shape += (shape.empty() ? "" : " x ") + std::to_string(size);
    entries.push_back(std::format("{} ({})", name, shape));
  }
  return format_list(entries);
}

/// Returns the array `requested_name`, or else the only matrix, or else the only vector.
NamedArrays::value_type choose_array(const NamedArrays& arrays, const std::string& requested_name) {
  if (arrays.empty()) throw_input_error("the MAT file contains no array of real numbers");
  if (!requested_name.empty()) {
    const auto found = std::ranges::find(arrays, requested_name, &NamedArrays::value_type::first);
    if (found != arrays.end()) return *found;
    throw_input_error("the MAT file has no array {}; available arrays: {}",
                      quote_excerpt(requested_name), format_array_list(arrays));
  }
  // FieldTrip stores the signals in "trial", and their times and boundaries in sibling arrays.
  NamedArrays trials = arrays;
  std::erase_if(trials, [](const auto& array) {
    return (array.second->cells.empty() && array.second->shape.size() != 3) ||
           array.first.substr(array.first.rfind('.') + 1) != "trial";
  });
  if (trials.size() == 1) return trials.front();
  for (const Index min_dimension_count : {2, 1}) {
    NamedArrays candidates = arrays;
    std::erase_if(candidates, [&](const auto& array) {
      const auto is_non_singleton = [](Index size) { return size > 1; };
      return array.second->cells.empty() &&
             std::ranges::count_if(array.second->shape, is_non_singleton) < min_dimension_count;
    });
    if (candidates.size() == 1) return candidates.front();
    if (candidates.size() > 1)
      throw_input_error("the MAT file contains several arrays; choose among {} with --variable",
                        format_array_list(candidates));
  }
  throw_input_error("the MAT file contains only scalar variables; expected a 2-D numeric array");
}

double find_sampling_rate(const NamedArrays& arrays) {
  for (const auto& [name, value] : arrays) {
    const std::string base_name = to_lower_case(name.substr(name.rfind('.') + 1));
    if (is_one_of(base_name, "fs srate sfreq fsample sampling_rate sample_rate")) {
      return std::max(0.0, value->get_scalar().value_or(0));
    }
  }
  return 0;
}

/// Returns the struct that contains the array with the dotted `name`.
const MatValue* find_parent(const MatValue& variables, std::string_view name) {
  const std::size_t dot = name.find('.');
  return dot == std::string_view::npos
             ? &variables
             : find_parent(variables.get_field(name.substr(0, dot)), name.substr(dot + 1));
}

/// Concatenates the cells of `array` along the sample axis.
RecordingPtr concatenate_cells(const MatValue& array, std::string_view name, bool channels_first) {
  std::vector<RecordingPtr> parts;
  for (const MatValue& cell : array.cells) {
    if (cell.numbers == nullptr) {
      throw_input_error("cell {} of {} is not a matrix of real numbers", parts.size() + 1, name);
    }
    if (parts.emplace_back(cell.to_recording(channels_first))->n_channels() !=
        parts[0]->n_channels()) {
      throw_input_error("cell {} of {} has {} channels, but the first has {}", parts.size(), name,
                        parts.back()->n_channels(), parts[0]->n_channels());
    }
  }
  return concatenate_samples(parts);
}

/// Concatenates the trials of an array of trials x channels x samples.
RecordingPtr concatenate_trials(const MatValue& array) {
  const auto [trial_count, channel_count, length] =
      std::tuple(array.shape[0], array.shape[1], array.shape[2]);
  check_channel_count(channel_count);
  const auto bytes = std::make_shared<const Bytes>(array.numbers->read_all());
  ArrayLayout layout = ArrayLayout::interleaved(array.type, length, trial_count * channel_count);
  layout.n_channels = channel_count;
  layout.channel_stride *= trial_count;
  std::vector<RecordingPtr> trials;
  for (Index trial = 0; trial < trial_count; ++trial) {
    trials.push_back(array_recording(bytes->view.data() + array.offset + trial * array.value_size,
                                     layout, {}, bytes));
  }
  return concatenate_samples(trials);
}

/// FieldTrip's `time` field has one row of seconds, or one per trial. Returns 0 if it is absent.
double infer_rate_from_times(const MatValue& times) {
  const MatValue& first_trial = times.cells.empty() ? times : times.cells[0];
  if (first_trial.numbers == nullptr || first_trial.size() < 2) return 0;
  std::vector<double> seconds(first_trial.size());
  make_stored_recording(*first_trial.numbers, first_trial.offset,
                        ArrayLayout::planar(first_trial.type, first_trial.size(), 1))
      ->read(0, {seconds.data(), 1, first_trial.size(), first_trial.size()});
  const double rate =
      static_cast<double>(first_trial.size() - 1) / (seconds.back() - seconds.front());
  return std::isnormal(rate) && rate > 0 ? std::round(rate * 1e6) / 1e6 : 0;
}

std::unique_ptr<RecordingFile> open_mat_file(const FileSource& source) {
  const MatValue variables = read_mat(source);
  NamedArrays arrays;
  collect_arrays(variables, "", arrays);
  const auto [name, array] = choose_array(arrays, source.options.variable);
  const MatValue& parent = *find_parent(variables, name);
  const std::string& dimension_order = parent.get_field("dimord").text;
  const bool is_fieldtrip = !parent.get_field("label").cells.empty() &&
                            (!array->cells.empty() || dimension_order.ends_with("chan_time"));
  const bool channels_first = source.options.transpose || is_fieldtrip;
  auto file = std::make_unique<RecordingFile>(
      !array->cells.empty()                      ? concatenate_cells(*array, name, channels_first)
      : is_fieldtrip && array->shape.size() == 3 ? concatenate_trials(*array)
                                                 : array->to_recording(channels_first));
  RecordingInfo& info = file->info;
  info.sampling_rate = is_fieldtrip ? parent.get_field("fsample").get_scalar().value_or(
                                          infer_rate_from_times(parent.get_field("time")))
                                    : find_sampling_rate(arrays);
  info.sampling_rate = std::max(info.sampling_rate, 0.0);
  // MATLAB's importdata stores the column names in colheaders.
  const std::vector<MatValue>& names =
      parent.get_field(is_fieldtrip ? "label" : "colheaders").cells;
  if (names.size() == info.channels.size()) {
    for (std::size_t index = 0; index < names.size(); ++index)
      info.channels[index].name = names[index].text;
    table::classify_array_columns(*file);
  }
  if (source.options.variable.empty() && arrays.size() > 1) {
    file->notes.push_back(
        std::format("The variable {} is read; use --variable to select another.", name));
  }
  return file;
}

}  // namespace
}  // namespace mat

MatValue read_mat(const FileSource& source, std::string_view requested_names) {
  if (source.path == "-") throw_input_error("a MAT file can't be read from a pipe");
  void* const reader_symbol = load_module_function("unmix_matlab", "unmix_read_mat");
  if (reader_symbol == nullptr) {
    throw_input_error(
        "MAT and EEGLAB files need matio; install libmatio-dev and build unmix again");
  }
  MatValue variables;
  reinterpret_cast<decltype(&unmix_read_mat)>(reader_symbol)(source, requested_names, variables);
  // matio and HDF5 reopen the file, and would read a concurrently truncated range as zeros.
  if (std::error_code error;
      static_cast<Index>(file_size(source.path, error)) < source.bytes.size() && !error) {
    throw_input_error("the file was truncated while it was read");
  }
  return variables;
}

Index MatValue::get_element_count() const {
  return field_names.empty() ? 0 : std::ssize(fields) / std::ssize(field_names);
}

const MatValue& MatValue::get_field(std::string_view name, Index element) const {
  static const MatValue empty_value;
  const auto found = std::ranges::find(field_names, name);
  if (found == field_names.end() || element >= get_element_count()) return empty_value;
  return fields[element * std::ssize(field_names) + (found - field_names.begin())];
}

MatValue MatValue::get_element(Index element) const {
  const auto first = fields.begin() + element * std::ssize(field_names);
  return {.shape = {1, 1},
          .field_names = field_names,
          .fields = {first, first + std::ssize(field_names)}};
}

std::optional<double> MatValue::get_scalar() const {
  if (numbers == nullptr || size() != 1) return std::nullopt;
  double value = 0;
  make_stored_recording(*numbers, offset, ArrayLayout::interleaved(type, 1, 1))
      ->read(0, {&value, 1, 1, 1});
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

RecordingPtr MatValue::to_recording(bool channels_first) const {
  if (shape.size() < 2 || shape.size() > 3) {
    throw_input_error("the array has {}; expected a samples x channels array",
                      format_count(std::ssize(shape), "dimension"));
  }
  const Index n_channels = shape[channels_first ? 0 : 1];
  const Index length = shape[channels_first ? 1 : 0];
  const Index n_epochs = shape.size() == 3 ? shape[2] : 1;
  check_channel_count(n_channels);
  if (channels_first) {
    RecordingInfo info;
    for (Index epoch = 1; epoch < n_epochs; ++epoch) info.breaks.push_back(epoch * length);
    return make_stored_recording(*numbers, offset,
                                 ArrayLayout::interleaved(type, length * n_epochs, n_channels),
                                 std::move(info));
  }
  std::vector<RecordingPtr> epochs;
  for (Index epoch = 0; epoch < n_epochs; ++epoch) {
    const Index start = offset + epoch * length * n_channels * value_size;
    epochs.push_back(
        make_stored_recording(*numbers, start, ArrayLayout::planar(type, length, n_channels)));
  }
  return concatenate_samples(epochs);
}

Format make_mat_format() {
  return {.name = "MAT",
          .extensions = {".mat"},
          .signatures = {"MATLAB "},
          .open = mat::open_mat_file,
          .supports_partial_reads = true};
}

}  // namespace unmix
