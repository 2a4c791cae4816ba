include(${CMAKE_CURRENT_LIST_DIR}/supply.cmake)

find_package(Threads REQUIRED)
require_library(Eigen3 VERSION 3.4 DEBIAN libeigen3-dev
  GIT https://gitlab.com/libeigen/eigen.git 5.0.1)
require_library(hwy VERSION 1.0.3 DEBIAN libhwy-dev
  GIT https://github.com/google/highway.git 1.4.0)
require_library(nlohmann_json DEBIAN nlohmann-json3-dev
  GIT https://github.com/nlohmann/json.git v3.12.0)
require_library(CLI11 DEBIAN libcli11-dev
  GIT https://github.com/CLIUtils/CLI11.git v2.7.2)
require_library(mustache HEADER mustache.hpp IN kainjow DEBIAN libkainjow-mustache-dev
  GIT https://github.com/kainjow/Mustache.git v4.1)

# Optional: a build without one rejects the formats that need it, and names its package.
find_path(SNDFILE_INCLUDE_DIR sndfile.h)
find_library(SNDFILE_LIBRARY sndfile)
find_path(MATIO_INCLUDE_DIR matio.h)
find_library(MATIO_LIBRARY matio)
find_path(HDF5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial)
find_library(HDF5_LIBRARY NAMES hdf5_serial hdf5)
