// The per-thread body of each kernel. It compiles for the GPU, and for the host in the tests.
#pragma once

#include "kernels/scalar_ops.h"
// scalar_ops.h must be included before the formulas.
#include "backends/cuda/gpu.h"
#include "core/buffer.h"
#include "kernels/formulas-inl.h"

namespace unmix::cuda {

namespace scalar = kernels::scalar;
namespace hn = hwy::scalar;

#ifdef __CUDACC__
HWY_INLINE void add_atomically(double* sum, double value) { atomicAdd(sum, value); }
HWY_INLINE void update_max_atomically(unsigned long long* maximum, unsigned long long key) {
  atomicMax(maximum, key);
}
#else
HWY_INLINE void add_atomically(double* sum, double value) { *sum += value; }
HWY_INLINE void update_max_atomically(unsigned long long* maximum, unsigned long long key) {
  *maximum = hn::Max(*maximum, key);
}
#endif

/// Maps `value` to an order-preserving positive integer, since the GPU's atomic maximum takes
/// integers.
HWY_INLINE unsigned long long to_order_key(double value) {
  const auto bits = hn::BitCast(hn::Tag<unsigned long long>(), value);
  return bits >> 63U != 0 ? ~bits : bits | 1ULL << 63U;
}

template <class T>
HWY_INLINE void run_thread(const Unpack<T>& job, Index thread) {
  const Index sample = thread / job.n_dimensions;
  const Index row = thread % job.n_dimensions;
  job.out[thread] =
      job.panels[(sample / kPanel * job.n_dimensions + row) * kPanel + sample % kPanel];
}

template <class From, class To>
HWY_INLINE void run_thread(const Gather<From, To>& job, Index thread) {
  const Index output_index = thread / job.n_dimensions;
  const Index sample = job.indices != nullptr ? job.indices[output_index] : output_index;
  job.out[thread] = job.samples[sample * job.n_dimensions + thread % job.n_dimensions];
}

template <class T>
HWY_INLINE void run_thread(const AddTiles<T>& job, Index thread) {
  double sum = 0;
  for (Index index = thread; index < job.n_tiles * job.size; index += job.n_threads)
    sum += job.tiles[index];
  add_atomically(job.sums + thread % job.size, sum);
}

/// One thread's values of one source.
template <class T>
struct ScoreThread {
  using D = hn::Tag<T>;

  const Score<T>& job;
  Index thread;
  Index source;
  Index end;

  template <class Function>
  HWY_INLINE void operator()(const Function& formula) const {
    double loss = 0;
    double slope = 0;
    double squared_score = 0;
    Index index = thread;
    for (; index < end; index += job.n_threads) {
      const T value = job.sources[index];
      const scalar::Terms<D> terms = scalar::evaluate_terms(D(), formula, value);
      const T squared = terms.score * terms.score;
      loss += scalar::compute_total_loss(D(), formula, terms);
      slope += terms.slope;
      squared_score += squared;
      write_outputs(index, terms.score, job.weighs_by_slope ? terms.slope : squared, value * value);
    }
    for (; index < job.n_padded * job.n_sources; index += job.n_threads)
      write_outputs(index, 0, 0, 0);
    add_atomically(job.means + source, loss);
    add_atomically(job.means + job.n_sources + source, slope);
    if (job.weights != nullptr && !job.weighs_by_slope) {
      add_atomically(job.means + 2 * job.n_sources + source, squared_score);
    }
  }

  HWY_INLINE void write_outputs(Index index, T score, T weight, T square) const {
    if (job.scores != nullptr) job.scores[index] = score;
    if (job.weights == nullptr) return;
    job.weights[index] = weight;
    job.squares[index] = square;
  }

  HWY_INLINE void add_to_histogram() const {
    const Warp warp = job.warps[source];
    double* counts = job.counts + source * kHistogramBins;
    for (Index index = thread; index < end; index += job.n_threads) {
      const T position = scalar::compute_position(
          D(), warp, scalar::standardise_value(D(), warp, job.sources[index]));
      const T clamped = hn::Min<T>(hn::Max<T>(position, 0), kHistogramBins - 1);
      const int bin = hn::Min(static_cast<int>(clamped), kHistogramBins - 2);
      const T fraction = clamped - static_cast<T>(bin);
      add_atomically(counts + bin, 1 - fraction);
      add_atomically(counts + bin + 1, fraction);
    }
  }

  HWY_INLINE void update_extrema() const {
    if (thread >= end) return;
    T minimum = job.sources[thread];
    T maximum = minimum;
    for (Index index = thread; index < end; index += job.n_threads) {
      minimum = hn::Min(minimum, job.sources[index]);
      maximum = hn::Max(maximum, job.sources[index]);
    }
    update_max_atomically(job.extrema + source, to_order_key(maximum));
    update_max_atomically(job.extrema + job.n_sources + source, to_order_key(-minimum));
  }
};

template <class T>
HWY_INLINE void run_thread(const Score<T>& job, Index thread) {
  const ScoreThread<T> score_thread{job, thread, thread % job.n_sources,
                                    job.n_samples * job.n_sources};
  if (job.formulas != nullptr)
    scalar::visit_formula<hn::Tag<T>>(job.formulas[score_thread.source], score_thread);
  if (job.warps != nullptr) score_thread.add_to_histogram();
  if (job.extrema != nullptr) score_thread.update_extrema();
}

}  // namespace unmix::cuda
