#pragma once

#include "unmix/workflow.h"

namespace unmix {

/// The channels of a dataset, selected, centred and filtered for a fit. The arguments must be
/// valid.
class PreparedData {
 public:
  PreparedData(const Dataset& dataset, const FitPlan& plan, Preparation preparation = {},
               Execution execution = {});

  [[nodiscard]] const RecordingPtr& get_recording() const { return recording_; }
  /// Includes the samples that the plan excludes, in `leave_out`.
  [[nodiscard]] const Preparation& get_preparation() const { return preparation_; }
  /// Messages on how and why the data was filtered.
  [[nodiscard]] const std::vector<std::string>& get_notes() const { return notes_; }

  /// Adds to `result` the channel names and units, the filters, and the findings on reference
  /// channels and delays.
  void finalise_result(Result& result) const;

 private:
  struct Reference {
    Finding::Kind kind;
    RecordingPtr signal;
    std::vector<Range> saturated;
  };

  void apply_filters(const FitPlan& plan);
  void screen_before_filtering();
  void centre_files(const std::vector<Range>& files);
  void record_rounding(const Vector& variances);
  void add_references(const Dataset& dataset, const std::vector<std::string>& entries,
                      Finding::Kind kind);

  Preparation preparation_;
  Execution execution_;
  Filters filters_;
  Matrix scaled_file_offsets_;
  RecordingPtr recording_;
  std::vector<std::string> names_;
  std::string input_format_;
  ReadOptions read_options_;
  std::vector<Reference> references_;
  std::vector<Finding> findings_;
  std::vector<std::string> notes_;
};

}  // namespace unmix
