#include <gmock/gmock.h>

#include "backend_checks.h"
#include "backends/cuda/gpu_samples.h"
#include "backends/local/store.h"
#include "host_gpu.h"

namespace unmix::backend_checks {
namespace {

using testing::AnyOf;
using testing::HasSubstr;

StoredSamples store_matrix(const Matrix& data, const Preparation& preparation = {}) {
  ThreadPool thread_pool;
  return store_samples(*as_recording(data), Vector::Zero(data.rows()),
                       Matrix::Identity(data.rows(), data.rows()), preparation, thread_pool);
}

/// Each test runs on `HostGpu`, and on a CUDA device if one is available.
class OnGpu : public testing::TestWithParam<std::string_view> {
 protected:
  void SetUp() override {
    try {
      gpu = GetParam() == "cuda" ? cuda::open_gpu() : std::make_shared<cuda::HostGpu>();
    } catch (const OptionError& error) {
      GTEST_SKIP() << error.what();
    }
  }

  std::shared_ptr<cuda::Gpu> gpu;
  ThreadPool thread_pool;
};

INSTANTIATE_TEST_SUITE_P(, OnGpu, testing::Values("host", "cuda"),
                         [](const auto& param_info) { return std::string(param_info.param); });

TEST_P(OnGpu, StatisticsMatchCpu) {
  const Matrix data = make_mixture(3, 2500);
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    const double tolerance = precision == Precision::float32 ? 1e-5 : 1e-11;
    // From a scratch file in several chunks, and from memory in one.
    for (const Index size : {4000, 1 << 20}) {
      const StoredSamples cpu = store_matrix(data, {.precision = precision, .memory = size});
      const auto samples = cuda::make_gpu_samples(gpu, cpu.store, thread_pool, size);
      expect_same_samples(*samples, *cpu.samples, tolerance);
      for (const Selection& selection :
           {Selection::make_stratified(3), Selection::make_half(17, 1)}) {
        expect_same_samples(*samples->select_subset(selection, thread_pool),
                            *cpu.samples->select_subset(selection, thread_pool), tolerance);
      }
    }
  }
}

// cuBLAS selects kernels by matrix shape, so small matrices don't cover those of a real fit.
TEST_P(OnGpu, StatisticsMatchCpuForManySamplesOrChannels) {
  if (GetParam() == "host") GTEST_SKIP() << "HostGpu runs the same code for every shape";
  for (const auto& [n_channels, n_samples] : {std::pair{3, 1'200'000}, {130, 3000}}) {
    const StoredSamples cpu = store_matrix(make_mixture(n_channels, n_samples));
    expect_same_samples(*cuda::make_gpu_samples(gpu, cpu.store, thread_pool), *cpu.samples, 1e-4);
  }
}

TEST_P(OnGpu, FitMatchesCpuForEveryMethod) {
  const Matrix data = make_mixture(3, 3000);
  const WhitenedData on_cpu = whiten(*as_recording(data));
  WhitenedData on_gpu = on_cpu;
  const Whitening& whitening = on_cpu.whitening;
  on_gpu.samples = cuda::make_gpu_samples(
      gpu,
      store_samples(*as_recording(data), whitening.mean, whitening.whitening, {}, thread_pool)
          .store,
      thread_pool);
  for (const std::string_view name : get_enum_names<Method>()) {
    const Options options{.method = parse_enum<Method>(name), .n_runs = name == "picard-o" ? 3 : 1};
    const Result result = fit(on_gpu, options);
    EXPECT_TRUE(result.summary.converged) << name;
    EXPECT_LT(compute_identity_error(
                  multiply_reference(result.model.unmixing, fit(on_cpu, options).model.mixing)),
              1e-3)
        << name;
  }
}

TEST_P(OnGpu, RejectsCustomFunction) {
  const auto samples =
      cuda::make_gpu_samples(gpu, store_matrix(make_mixture(2, 100)).store, thread_pool);
  const PassRequest request{Matrix::Identity(2, 2), {{Nonlinearity::Kind::custom}}};
  EXPECT_THAT(
      get_error_message<OptionError>([&] { samples->compute_statistics(request, thread_pool); }),
      HasSubstr("runs only on the CPU"));
}

TEST(FaultyGpu, IsDetectedByFirstPassOfEachKind) {
  const auto gpu = std::make_shared<cuda::HostGpu>();
  const StorePtr stored = store_matrix(make_mixture(3, 1000)).store;
  ThreadPool thread_pool;
  const auto samples = cuda::make_gpu_samples(gpu, stored, thread_pool);
  for (const PassRequest& request : make_all_requests(3)) {
    for (const double gain : {1.02, std::nan("")}) {
      gpu->gain = gain;
      EXPECT_THAT(
          get_error_message<Error>([&] { samples->compute_statistics(request, thread_pool); }),
          HasSubstr("the GPU disagrees with the CPU"));
    }
    gpu->gain = 1;
    EXPECT_NO_THROW(samples->compute_statistics(request, thread_pool));
  }
  gpu->gain = 1.02;
  EXPECT_THAT(get_error_message<Error>([&] { cuda::make_gpu_samples(gpu, stored, thread_pool); }),
              HasSubstr("its covariance differs"));
}

TEST(SmallGpu, ReportsRequiredMemoryAndLeaksNone) {
  const auto gpu = std::make_shared<cuda::HostGpu>();
  gpu->capacity = 1'100'000;
  ThreadPool thread_pool;
  const StorePtr stored = store_matrix(Matrix::Zero(2, 100'000)).store;
  EXPECT_THAT(
      get_error_message<OptionError>([&] { cuda::make_gpu_samples(gpu, stored, thread_pool); }),
      HasSubstr("too little memory: the fit needs 1 MB more, and 0 MB are free"));
  EXPECT_EQ(gpu->get_free_bytes(), gpu->capacity);
}

TEST(Device, CudaFitsOrReportsMissingRequirement) {
  const Matrix data = make_mixture(2, 500);
  try {
    const Model model = fit(*as_recording(data), {.preparation = {.device = Device::cuda}}).model;
    EXPECT_LT(compute_max_difference(model.unmixing, fit(*as_recording(data)).model.unmixing),
              1e-2);
  } catch (const OptionError& error) {
    EXPECT_THAT(error.what(), AnyOf(HasSubstr("-DUNMIX_BUILD_CUDA=ON"),
                                    HasSubstr("no usable NVIDIA GPU and driver (CUDA: ")));
  }
}

}  // namespace
}  // namespace unmix::backend_checks
