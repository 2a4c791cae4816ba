# nvcc rejects host compilers that are newer than itself, as CUDA 13.0 does GCC 16. Unless the user
# has named one, this sets CMAKE_CUDA_HOST_COMPILER to the newest installed compiler that it accepts.

function(check_cuda_host_compiler result_variable nvcc compiler)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/host_compiler_probe.cu)
  file(WRITE ${source} "#include <span>\n__global__ void probe() {}\n")
  execute_process(COMMAND ${nvcc} -ccbin ${compiler} -std=c++20 -c ${source} -o ${source}.o
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  string(COMPARE EQUAL "${status}" 0 is_accepted)
  set(${result_variable} ${is_accepted} PARENT_SCOPE)
endfunction()

function(find_cuda_host_compiler)
  find_program(nvcc NAMES ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} nvcc
    PATHS $ENV{CUDA_PATH}/bin /usr/local/cuda/bin NO_CACHE)
  if(NOT nvcc)
    message(FATAL_ERROR "UNMIX_BUILD_CUDA needs nvcc. Put it on PATH, or name it in CUDACXX.")
  endif()
  set(names ${CMAKE_CXX_COMPILER})
  foreach(version RANGE 16 11 -1)
    list(APPEND names g++-${version})
  endforeach()
  foreach(name IN LISTS names)
    unset(compiler)
    find_program(compiler ${name} NO_CACHE)
    if(compiler)
      check_cuda_host_compiler(is_accepted ${nvcc} ${compiler})
      if(is_accepted)
        set(CMAKE_CUDA_HOST_COMPILER ${compiler} CACHE FILEPATH "The compiler that nvcc calls")
        return()
      endif()
    endif()
  endforeach()
  list(JOIN names ", " names)
  message(FATAL_ERROR "${nvcc} accepts none of these host compilers: ${names}. Install a GCC that "
    "its release supports, and name it with -DCMAKE_CUDA_HOST_COMPILER=PATH or in CUDAHOSTCXX.")
endfunction()

if(NOT CMAKE_CUDA_HOST_COMPILER AND NOT DEFINED ENV{CUDAHOSTCXX})
  find_cuda_host_compiler()
endif()
