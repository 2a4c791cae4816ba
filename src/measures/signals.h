// In-memory signals, one per row, for the measures and the plots.
#pragma once

#include <functional>
#include <span>

#include "unmix/matrix.h"
#include "unmix/recording.h"

namespace unmix {

class ThreadPool;

inline std::span<double> get_signal(Matrix& signals, Index row) {
  return {signals.row(row).data(), static_cast<std::size_t>(signals.cols())};
}

inline std::span<const double> get_signal(const Matrix& signals, Index row) {
  return {signals.row(row).data(), static_cast<std::size_t>(signals.cols())};
}

/// A recording that borrows `signals`.
RecordingPtr as_recording(const Matrix& signals);

/// The position in [0, `n_samples`) of element `index` of a stratified sample of size `n_selected`.
/// Each equal segment contributes one pseudo-random position, which avoids aliasing with periodic
/// signals.
Index get_stratified_index(Index index, Index n_selected, Index n_samples);

/// Loads `recording`, or a stratified sample of `kMaxMeasuredValues` values. Throws `InputError`
/// for fewer than four samples, and at the first non-finite value.
Matrix load_signals(const Recording& recording, ThreadPool& thread_pool);

bool is_constant(std::span<const double> values);

/// Throws an `InputError` that names the first constant row of a recording's `signals`.
void require_variation(const Matrix& signals, const Recording& recording);

/// Calls `visit` for each row of `signals`, in parallel unless the matrix is too small to benefit.
void for_each_signal(const Matrix& signals, ThreadPool& thread_pool,
                     const std::function<void(Index)>& visit);

/// Returns signals signals^T, bitwise identical for any thread count.
Matrix compute_scatter_matrix(const Matrix& signals, ThreadPool& thread_pool);

/// Replaces `signals` with `weights` times them, which may have fewer rows.
void multiply_signals(const Matrix& weights, Matrix& signals, ThreadPool& thread_pool);

}  // namespace unmix
