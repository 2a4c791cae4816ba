# The one file that needs nvcc, as a module that the library loads for `Device::cuda`.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Machine code for every GPU from Turing to Hopper. Later ones get PTX, which a driver can
  # compile only if it is as new as the toolkit.
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
include(${PROJECT_SOURCE_DIR}/cmake/cuda_host_compiler.cmake)
enable_language(CUDA)
find_package(CUDAToolkit 12 REQUIRED)

add_unmix_module(unmix_cuda runtime.cu)
target_link_libraries(unmix_cuda PRIVATE CUDA::cublas)
# The formulas index a std::array. Warning 554 is about
# the conversion of a table to its const form where it is const already.
target_compile_options(unmix_cuda PRIVATE --expt-relaxed-constexpr --diag-suppress=554)
set_target_properties(unmix_cuda PROPERTIES
  CUDA_STANDARD 20 # The newest that CUDA 13.0 takes.
  INSTALL_RPATH_USE_LINK_PATH ON
  EXPORT_COMPILE_COMMANDS OFF) # clang-tidy can't read nvcc's options.
