# The library needs #embed, and the formatting and ranges of C++23's standard library.
set(min_version_GNU 16)
set(min_version_Clang 22)
set(min_version ${min_version_${CMAKE_CXX_COMPILER_ID}})
if(NOT min_version OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS min_version)
  message(FATAL_ERROR "unmix needs GCC ${min_version_GNU} or Clang ${min_version_Clang}, but "
    "${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. "
    "Name another compiler in CXX, and configure an empty build directory.")
endif()
