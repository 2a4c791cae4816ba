// `Gpu` on CUDA and cuBLAS. All calls use the default stream, which serialises them.
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <string>

#include "backends/cuda/kernels.h"

namespace unmix::cuda {
namespace {

constexpr int kBlockThreads = 256;

template <class Job>
__global__ void __launch_bounds__(kBlockThreads) run_threads(const Job job) {
  const Index thread = static_cast<Index>(blockIdx.x) * kBlockThreads + threadIdx.x;
  if (thread < job.n_threads) run_thread(job, thread);
}

void check_status(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears the error, which the next launch would report again.
  throw Error(std::string("CUDA: ") + cudaGetErrorString(status));
}

void check_status(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw Error(std::string("cuBLAS: ") + cublasGetStatusString(status));
  }
}

class CudaGpu : public Gpu {
 public:
  CudaGpu() {
    check_status(cudaGetDevice(&device_));
    activate_device();
    cublasHandle_t handle = nullptr;
    check_status(cublasCreate(&handle));
    blas_.reset(handle);
    // No TF32 and no emulation: ten bits of mantissa would keep a fit from converging.
    check_status(cublasSetMathMode(handle, CUBLAS_PEDANTIC_MATH));
  }

  // The cuBLAS handle must be destroyed on its own device, whichever thread runs the destructor.
  ~CudaGpu() override { cudaSetDevice(device_); }

  void* allocate_memory(Index n_bytes) override {
    activate_device();
    void* memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, n_bytes);
    if (status != cudaErrorMemoryAllocation) {
      check_status(status);
      return memory;
    }
    cudaGetLastError();
    return nullptr;
  }

  void release_memory(void* memory) noexcept override {
    cudaSetDevice(device_);
    cudaFree(memory);
  }

  Index get_free_bytes() override {
    activate_device();
    std::size_t n_free = 0;
    std::size_t n_total = 0;
    check_status(cudaMemGetInfo(&n_free, &n_total));
    return static_cast<Index>(n_free);
  }

  void clear_memory(void* memory, Index n_bytes) override {
    activate_device();
    check_status(cudaMemset(memory, 0, n_bytes));
  }
  void copy_to_device(void* to, const void* from, Index n_bytes) override {
    activate_device();
    check_status(cudaMemcpy(to, from, n_bytes, cudaMemcpyHostToDevice));
  }
  void copy_to_host(void* to, const void* from, Index n_bytes) override {
    activate_device();
    check_status(cudaMemcpy(to, from, n_bytes, cudaMemcpyDeviceToHost));
  }

  void multiply_matrices(const Product<float>& product) override {
    run_gemm(cublasSgemmStridedBatched, product);
  }
  void multiply_matrices(const Product<double>& product) override {
    run_gemm(cublasDgemmStridedBatched, product);
  }

  void launch_kernel(const Kernel& kernel) override {
    activate_device();
    std::visit([](const auto& job) { launch_job(job); }, kernel);
    check_status(cudaGetLastError());
  }

 private:
  struct DestroyHandle {
    void operator()(cublasHandle_t handle) const { cublasDestroy(handle); }
  };

  /// The current device is thread-local, and the runs of a fit call from several threads.
  void activate_device() const { check_status(cudaSetDevice(device_)); }

  template <class Job>
  static void launch_job(const Job& job) {
    if (job.n_threads == 0) return;
    const auto n_blocks = static_cast<unsigned>(divide_up(job.n_threads, kBlockThreads));
    run_threads<<<n_blocks, kBlockThreads>>>(job);
  }

  template <class Gemm, class T>
  void run_gemm(Gemm gemm, const Product<T>& product) {
    activate_device();
    const auto m = static_cast<int>(product.n_rows);
    const auto n = static_cast<int>(product.n_columns);
    const auto k = static_cast<int>(product.n_terms);
    const T one = 1;
    const T zero = 0;
    check_status(gemm(blas_.get(), product.transposes_a ? CUBLAS_OP_T : CUBLAS_OP_N,
                      product.transposes_b ? CUBLAS_OP_T : CUBLAS_OP_N, m, n, k, &one,  //
                      product.a, product.transposes_a ? k : m, Index{m} * k,            //
                      product.b, product.transposes_b ? n : k, Index{k} * n, &zero,     //
                      product.c, m, Index{m} * n, static_cast<int>(product.n_batches)));
  }

  int device_ = 0;
  std::unique_ptr<cublasContext, DestroyHandle> blas_;
};

}  // namespace
}  // namespace unmix::cuda

unmix::cuda::Gpu* unmix_new_gpu() { return new unmix::cuda::CudaGpu; }
