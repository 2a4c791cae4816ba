#include "causal/read_table.h"

#include <algorithm>
#include <format>

#include "backends/local/local_backend.h"
#include "linalg/large_matrix.h"
#include "measures/signals.h"
#include "preprocessing/rounding.h"
#include "recording/errors.h"
#include "recording/tiles.h"
#include "unmix/causal.h"

namespace unmix::causal {
namespace {

void check_shape(const Recording& recording, Index n_samples) {
  const Index n_variables = recording.n_channels();
  if (n_variables == 0) throw make_input_error(recording, "there are no columns");
  const Index min_sample_count = std::max<Index>(n_variables + 2, 5);
  if (n_samples < min_sample_count) {
    throw make_input_error(
        recording,
        std::format("too few samples: there are {} complete rows for {}, and {} variables "
                    "need at least {}. Each row must be a sample, and each column a "
                    "variable",
                    n_samples, describe_columns(recording, make_variable_indices(n_variables)),
                    n_variables, min_sample_count));
  }
  if (n_variables > kMaxCausalVariables || n_samples > kMaxCausalValues / n_variables) {
    throw make_input_error(
        recording, std::format("{} rows of {} columns exceed the size limit of causal discovery: "
                               "at most {} columns and {} values",
                               n_samples, n_variables, kMaxCausalVariables, kMaxCausalValues));
  }
}

Matrix read_values(const Recording& recording, ThreadPool& thread_pool) {
  Matrix values = allocate_large_matrix(recording.n_channels(), recording.n_samples());
  parallel_for_samples(recording, thread_pool, [&](Range range) {
    recording.read(range.begin, view_rows(values).slice_columns(range.begin, range.size()));
  });
  return values;
}

/// Removes the rows with non-finite values from `values`, and returns a finding that lists them.
Finding drop_incomplete_rows(const Recording& recording, Matrix& values) {
  Finding finding{.kind = Finding::Kind::missing_values};
  for (Index variable = 0; variable < values.rows(); ++variable) {
    if (!values.row(variable).allFinite()) finding.channels.push_back(variable);
  }
  std::vector<Index> complete_rows;
  for (Index row = 0; row < values.cols(); ++row) {
    if (values.col(row).allFinite()) {
      complete_rows.push_back(row);
    } else if (!finding.samples.empty() && finding.samples.back().end == row) {
      ++finding.samples.back().end;
    } else {
      finding.samples.push_back({row, row + 1});
    }
  }
  finding.message = std::format("{} of {} rows have missing or infinite values in {}, first at {}",
                                values.cols() - std::ssize(complete_rows), values.cols(),
                                describe_columns(recording, finding.channels),
                                recording.describe_location(finding.samples.front().begin));
  values = Matrix(values(Eigen::indexing::all, complete_rows));
  return finding;
}

Vector estimate_rounding_deviations(const Matrix& values, ThreadPool& thread_pool) {
  const RecordingPtr recording = as_recording(values);
  Preparation preparation;
  preparation.screen_glitches = false;
  return estimate_rounding_variances(
             *recording,
             compute_channel_statistics(LocalBackend(*recording), preparation, false, thread_pool),
             thread_pool)
      .cwiseSqrt();
}

}  // namespace

Table read_table(const Recording& recording, ThreadPool& thread_pool,
                 std::vector<Finding>* skipped) {
  check_shape(recording, recording.n_samples());
  Matrix values = read_values(recording, thread_pool);
  if (!values.allFinite()) {
    Finding finding = drop_incomplete_rows(recording, values);
    if (skipped == nullptr) {
      throw make_input_error(
          recording, finding.message + "; skip_missing (--skip-missing) excludes such rows");
    }
    finding.message += ". They were excluded.";
    skipped->push_back(std::move(finding));
    check_shape(recording, values.cols());
  }
  if (const Variables constant = find_constant_variables(values); !constant.empty()) {
    throw make_input_error(
        recording,
        std::format(
            "zero variance in {}. A constant column has no identifiable cause or effect: remove it",
            describe_columns(recording, constant)));
  }
  const Vector rounding = estimate_rounding_deviations(values, thread_pool);
  Table table = standardise_table(std::move(values), rounding, thread_pool);
  if (const Variables collinear = find_collinear_variables(table); !collinear.empty()) {
    throw make_input_error(recording,
                           std::format("{} are collinear: each is a linear function of the others, "
                                       "with no independent noise. Remove one of them",
                                       describe_columns(recording, collinear)));
  }
  return table;
}

}  // namespace unmix::causal
