// Compares the throughput of a pass with the machine's float32 peak, measured alternately on all
// cores.

#include <algorithm>
#include <chrono>
#include <print>

#include "backends/local/store.h"
#include "kernels/products.h"
#include "kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/pass.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace unmix::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Independent multiply-adds in registers. Returns the number of operations.
double run_fma_loop(Index n_iterations, float* result) {
  constexpr int kChains = 12;  // Exceeds the number of FMA units times their latency.
  const hn::ScalableTag<float> d;
  const auto factor = hn::Set(d, *result);
  hn::Vec<decltype(d)> sums[kChains];
  UNMIX_UNROLL for (int k = 0; k < kChains; ++k) sums[k] = hn::Iota(d, k);
  for (Index round = 0; round < n_iterations; ++round) {
    UNMIX_UNROLL for (auto& sum : sums) sum = hn::MulAdd(sum, factor, factor);
  }
  auto total = hn::Zero(d);
  UNMIX_UNROLL for (const auto& sum : sums) total = hn::Add(total, sum);
  *result = hn::GetLane(hn::SumOfLanes(d, total));
  return 2.0 * kChains * static_cast<double>(n_iterations * hn::Lanes(d));
}

}  // namespace unmix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unmix {
namespace {

HWY_EXPORT(run_fma_loop);

/// GFLOP/s, for a job that returns its number of operations.
double measure_gflops(const std::function<double()>& job) {
  const auto start = std::chrono::steady_clock::now();
  const double n_operations = job();
  const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
  return n_operations / elapsed.count();
}

double run_fma_on_all_cores(ThreadPool& thread_pool) {
  std::vector<double> counts(16 * static_cast<std::size_t>(thread_pool.size()));
  thread_pool.run_tasks(std::ssize(counts), [&](Index task, int) {
    float value = 0.5;
    counts[task] = HWY_DYNAMIC_DISPATCH(run_fma_loop)(1'000'000, &value);
  });
  return counts[0] * static_cast<double>(counts.size());
}

void print_row(Index size, ThreadPool& thread_pool) {
  const Index n_samples = (Index{1} << 25) / size;  // Far larger than the caches.
  const Eigen::MatrixXf values = Eigen::MatrixXf::Random(n_samples, size);
  const RecordingPtr recording =
      array_recording(values.data(), ArrayLayout::planar(ValueType::float32, n_samples, size));
  const auto samples =
      store_samples(*recording, Vector::Zero(size), Matrix::Identity(size, size), {}, thread_pool)
          .samples;
  const PassRequest request{.unmixing = Matrix::Random(size, size) * std::sqrt(9.0 / size),
                            .nonlinearities = {Nonlinearity{}},
                            .cross = PassRequest::Cross::sources};
  const auto run_pass = [&] {
    samples->compute_statistics(request, thread_pool);
    return 4 * static_cast<double>(size * size * n_samples);
  };
  double peak = 0;
  double achieved = 0;
  for (int round = 0; round < 7; ++round) {
    peak = std::max(peak, measure_gflops([&] { return run_fma_on_all_cores(thread_pool); }));
    achieved = std::max(achieved, measure_gflops(run_pass));
  }
  std::print("| {} | {:.0f} | {:.0f} | {:.0f}% |\n", size, achieved, peak, 100 * achieved / peak);
}

}  // namespace
}  // namespace unmix

int main() {
  unmix::ThreadPool thread_pool;
  std::print("\n### The pass, on {} threads with {}\n\n", thread_pool.size(),
             unmix::kernels::get_instruction_set());
  std::print("| Channels | GFLOP/s | Peak | Fraction |\n|---|---|---|---|\n");
  for (const unmix::Index size : {16, 32, 64, 128, 256, 512, 1024})
    unmix::print_row(size, thread_pool);
}
#endif
