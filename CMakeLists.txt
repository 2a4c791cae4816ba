cmake_minimum_required(VERSION 3.22)
project(unmix VERSION 0.1.0 DESCRIPTION "Fast and accurate independent component analysis" LANGUAGES CXX)

option(UNMIX_BUILD_TESTS "Build the tests" OFF)
option(UNMIX_BUILD_PYTHON "Build the Python package" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow)

include(cmake/dependencies.cmake)

add_subdirectory(src)
if(UNMIX_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(UNMIX_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
