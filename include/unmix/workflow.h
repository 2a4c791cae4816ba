// File-level workflow: preparing files for a fit, and writing the results of a model.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "unmix/dataset.h"
#include "unmix/export.h"
#include "unmix/fit.h"

namespace UNMIX_EXPORT unmix {

/// In seconds: relative to `Dataset::get_segment_times` if that is non-empty, otherwise counted
/// over the stored samples.
struct TimeRange {
  double begin = 0;
  double end = 0;
};

struct FitPlan {
  ChannelSelection choice{};
  /// In Hz. By default 1 for EEG, whose drifts would consume components; otherwise 0 (disabled).
  std::optional<double> highpass{};
  double lowpass = 0;
  std::vector<double> notches{};
  /// In addition to `Preparation::leave_out`.
  std::vector<TimeRange> leave_out{};
  /// Fit the intervals that the files mark as bad, too.
  bool keeps_bad_intervals = false;
  /// One channel with a value for each sample: 1 to exclude it, 0 to fit it.
  RecordingPtr mask{};
  /// Reference channels, specified as in `ChannelSelection`, for which to suggest correlated
  /// components. With `ecg`, ECG leads are fitted only if `choice` names them.
  std::vector<std::string> eog{};
  std::vector<std::string> ecg{};
};

struct DatasetFit {
  Result result{};
  /// The selected channels, filtered as for the fit.
  RecordingPtr recording{};
  /// The samples that were excluded before filtering.
  std::vector<Range> leave_out{};
  /// How the data was filtered, and why, in sentences.
  std::vector<std::string> notes{};
};

/// The whole of `unmix fit`: selects the channels, excludes bad intervals, filters and fits.
DatasetFit fit_dataset(const Dataset& dataset, const FitPlan& plan = {}, Options options = {});

/// The channels of a dataset that match a model, in the model's order.
struct ModelInput {
  std::vector<Index> channels{};
  RecordingPtr recording{};
  /// The sample range of each file. Empty means a single file.
  std::vector<Range> files{};
  /// Whether `recording` has passed through the fit's filters.
  bool is_filtered = false;
};

/// Opens `paths` with the fit's read options as defaults for those unset in `options`. Files in
/// another format, or that lack the model's channels when read that way, use only `options`.
Dataset open_with_saved_options(const Result& result,
                                const std::vector<std::filesystem::path>& paths,
                                const ReadOptions& options = {});

/// Throws `InputError` if a channel is missing or is in other units.
ModelInput make_model_input(const Result& result, const Dataset& dataset, bool filtered = false,
                            const Execution& execution = {});

/// Whether the baseline was removed before the fit, so that the model's mean is not the data's.
inline bool ignores_baseline(const Result& result) {
  return result.model.centred_per_file || result.model.filters.highpass > 0;
}

/// The input for `transform` and `log_likelihood`. If the fit centred each file separately, each
/// file's mean is shifted to the model's.
RecordingPtr centre_model_input(const Result& result, const ModelInput& input,
                                const Execution& execution = {});

/// As `remove`. If the fit `ignores_baseline`, the components are centred in each file first, so
/// that its channels keep their offsets.
RecordingPtr remove_components(const Result& result, const ModelInput& input,
                               const std::vector<Index>& components,
                               const Execution& execution = {});

/// `cleaned`, with the row of `original` wherever that holds NaN or infinity, so that its other
/// values are not lost. Any thread may call `on_copy`.
RecordingPtr copy_incomplete_rows(RecordingPtr cleaned, RecordingPtr original,
                                  std::function<void(Index row)> on_copy = {});

/// The default output path of the sources: "sources.csv" for a table, the directory "sources" for
/// audio, and otherwise "sources.npy".
std::filesystem::path get_default_sources_path(const Dataset& dataset);

/// The default path of a cleaned copy: "clean.edf" for one EDF file, the directory "clean" for
/// several. A read-only format gets "clean.vhdr" if its channels have names, and otherwise
/// "clean.npy".
std::filesystem::path get_default_clean_path(const Dataset& dataset);

/// As `Dataset::write_derived_signals`, except that audio is normalised for playback, and that a
/// directory gets one WAV file per source.
std::vector<std::string> write_sources(const Dataset& dataset, const RecordingPtr& sources,
                                       const std::filesystem::path& path, Outputs& outputs,
                                       const Execution& execution = {});

/// Writes the dataset without the `removed` components, as `Dataset::write_modified_copy` does. A
/// row with a missing value cannot be cleaned and is copied, to preserve its other values.
std::vector<std::string> write_cleaned(const Result& result, const Dataset& dataset,
                                       const ModelInput& input, const std::vector<Index>& removed,
                                       const std::filesystem::path& path, Outputs& outputs,
                                       const Execution& execution = {});

/// Writes icaweights.txt, icasphere.txt and icachansind.txt, for EEGLAB's fields of those names.
void export_for_eeglab(const Result& result, const Dataset& dataset,
                       const std::filesystem::path& directory, Outputs& outputs);

/// Suggests the components that correlate with `reference`. `kind` is `eog_components` or
/// `ecg_components`. The message gives the correlations in the frequency band of blinks or
/// heartbeats.
Finding suggest_components(const Model& model, const RecordingPtr& recording,
                           const RecordingPtr& reference, Finding::Kind kind,
                           const std::vector<Range>& leave_out = {},
                           const Execution& execution = {});

/// Returns a finding if the sources still contain delayed copies of each other, as with real
/// microphones.
std::optional<Finding> find_delays(const Model& model, const RecordingPtr& recording,
                                   const Execution& execution = {});

/// As `Dataset::select_channels`. By default it adds a table's numeric time, label and trigger
/// columns that may be causes, since each would be a hidden confounder. Identifiers and row numbers
/// are excluded.
std::vector<Index> select_causal_variables(const Dataset& dataset,
                                           const ChannelSelection& selection = {},
                                           const Execution& execution = {});

/// Reads a matrix from a table, an NPY or a MAT file, in its stored orientation.
Matrix read_matrix(const std::filesystem::path& path, const Execution& execution = {});

void write_matrix(const Matrix& matrix, const std::filesystem::path& path, Outputs& outputs);

}  // namespace unmix
