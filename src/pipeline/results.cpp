// Writes the results of a model to files.
#include <atomic>
#include <format>

#include "io/channel_matching.h"
#include "io/formats/audio.h"
#include "io/recording_file.h"
#include "recording/extents.h"
#include "recording/wrappers.h"
#include "unmix/io.h"
#include "unmix/signals.h"
#include "unmix/workflow.h"

namespace unmix {
namespace {

/// The gain that scales each channel's peak to 0.9 of full scale.
std::vector<double> compute_playback_gains(const Recording& sources, const Execution& execution) {
  std::vector<double> gains;
  for (const Extent& extent : find_extents(sources, execution)) {
    const double peak = compute_max_magnitude({extent});
    gains.push_back(peak > 0 ? 0.9 / peak : 1);
  }
  return gains;
}

}  // namespace

ModelInput make_model_input(const Result& result, const Dataset& dataset, bool filtered,
                            const Execution& execution) {
  ModelInput input{dataset.match_channels(result.model.channels)};
  input.recording = dataset.get_recording(input.channels);
  const RecordingInfo& info = input.recording->info();
  for (std::size_t channel = 0; channel < result.model.units.size(); ++channel) {
    check_unit(info.channels[channel], result.model.units[channel], info.source_name, "the model");
  }
  input.files = dataset.get_file_ranges(input.channels);
  input.is_filtered = filtered;
  if (filtered)
    input.recording = filter_recording(input.recording, result.model.filters, {}, execution);
  return input;
}

std::filesystem::path get_default_sources_path(const Dataset& dataset) {
  if (dataset.get_format() == ".wav") return "sources/";
  return dataset.get_format() == ".csv" ? "sources.csv" : "sources.npy";
}

std::filesystem::path get_default_clean_path(const Dataset& dataset) {
  const std::string default_name = std::format("clean{}", dataset.get_format());
  if (find_format_by_extension(default_name)->write == nullptr) {
    return has_names(dataset.get_channels()) ? "clean.vhdr" : "clean.npy";
  }
  if (dataset.get_file_count() > 1) return "clean/";
  const std::filesystem::path input_path = dataset.get_paths().front();
  return find_format_by_extension(input_path) != nullptr ? "clean" + get_extension(input_path)
                                                         : default_name;
}

std::vector<std::string> write_sources(const Dataset& dataset, const RecordingPtr& sources,
                                       const std::filesystem::path& path, Outputs& outputs,
                                       const Execution& execution) {
  const bool has_file_per_source = dataset.get_format() == ".wav" && is_directory_path(path);
  if (!has_file_per_source && get_output_format(path).extensions.front() != ".wav") {
    return dataset.write_derived_signals(sources, path, outputs, execution);
  }
  const RecordingPtr normalised =
      apply_channel_gains(sources, compute_playback_gains(*sources, execution));
  if (!has_file_per_source)
    return dataset.write_derived_signals(normalised, path, outputs, execution);
  write_channel_wave_files(normalised, path, "IC", outputs, execution);
  return {};
}

std::vector<std::string> write_cleaned(const Result& result, const Dataset& dataset,
                                       const ModelInput& input, const std::vector<Index>& removed,
                                       const std::filesystem::path& path, Outputs& outputs,
                                       const Execution& execution) {
  const RecordingPtr& original = input.recording;
  std::atomic<Index> first_copied = original->n_samples();
  const auto record_copy = [&](Index row) {
    for (Index current_first = first_copied;
         row < current_first && !first_copied.compare_exchange_weak(current_first, row);) {
    }
  };
  const RecordingPtr cleaned = copy_incomplete_rows(
      remove_components(result, input, removed, execution), original, record_copy);
  std::vector<std::string> notes =
      dataset.write_modified_copy(input.channels, cleaned, path, outputs, execution);
  if (first_copied < original->n_samples()) {
    notes.push_back(std::format(
        "Rows with a missing value can't be cleaned, and are copied as they are; the first is {}.",
        original->describe_location(first_copied)));
  }
  return notes;
}

void export_for_eeglab(const Result& result, const Dataset& dataset,
                       const std::filesystem::path& directory, Outputs& outputs) {
  // EEGLAB uses 1-based indices, and expects the channels in file order.
  const std::vector<Index> channels = make_model_input(result, dataset).channels;
  const Index n_channels = std::ssize(channels);
  std::vector<Index> order = make_indices(n_channels);
  std::ranges::sort(order, {}, [&](Index column) { return channels[column]; });
  Matrix weights(result.model.n_components(), n_channels);
  Matrix numbers(1, n_channels);
  for (Index column = 0; column < n_channels; ++column) {
    weights.col(column) = result.model.unmixing.col(order[column]);
    numbers(0, column) = channels[order[column]] + 1.0;
  }
  write_matrix(weights, directory / "icaweights.txt", outputs);
  write_matrix(Matrix::Identity(n_channels, n_channels), directory / "icasphere.txt", outputs);
  write_matrix(numbers, directory / "icachansind.txt", outputs);
}

Matrix read_matrix(const std::filesystem::path& path, const Execution& execution) {
  const RecordingPtr table = read_recording(path, {.execution = execution});
  Matrix matrix(table->n_samples(), table->n_channels());
  copy_to_array(*table, matrix.data(),
                ArrayLayout::interleaved(ValueType::float64, matrix.rows(), matrix.cols()));
  return matrix;
}

void write_matrix(const Matrix& matrix, const std::filesystem::path& path, Outputs& outputs) {
  const auto layout = ArrayLayout::interleaved(ValueType::float64, matrix.rows(), matrix.cols());
  write_recording(array_recording(matrix.data(), layout), path, outputs);
}

}  // namespace unmix
