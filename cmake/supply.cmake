# `pip install` can't install system packages, so there the build supplies the libraries that are
# missing: from the distribution on Debian and Ubuntu, and from pinned sources elsewhere.
include(FetchContent)

option(UNMIX_SUPPLY_LIBRARIES "Download the required libraries that are not installed" OFF)

set(supplied_root ${CMAKE_BINARY_DIR}/supplied)
list(APPEND CMAKE_PREFIX_PATH ${supplied_root}/usr)
find_program(APT_GET apt-get)

# Unpacks a Debian package into the build directory, with the shared libraries that it links to.
# apt keeps its lists there too, so this needs no root, and works where the system's are stale.
function(unpack_debian_package package)
  set(state ${supplied_root}/apt)
  set(own_state -o Dir::State::Lists=${state}/lists -o Dir::Cache=${state})
  if(NOT EXISTS ${state})
    file(MAKE_DIRECTORY ${state}/lists/partial)
    execute_process(COMMAND ${APT_GET} ${own_state} -qq update)
  endif()
  # The name of the run-time package holds a version, such as libhwy1.
  execute_process(COMMAND apt-cache ${own_state} depends --important ${package}
    OUTPUT_VARIABLE dependencies)
  string(REGEX REPLACE "-dev$" "" stem ${package})
  string(REGEX MATCHALL "${stem}[0-9][a-z0-9.]*" run_time "${dependencies}")

  set(downloads ${state}/${package})
  file(MAKE_DIRECTORY ${downloads})
  execute_process(COMMAND ${APT_GET} ${own_state} -qq download ${package} ${run_time}
    WORKING_DIRECTORY ${downloads} COMMAND_ERROR_IS_FATAL ANY)
  file(GLOB archives ${downloads}/*.deb)
  foreach(archive IN LISTS archives)
    execute_process(COMMAND dpkg -x ${archive} ${supplied_root} COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
endfunction()

# Defines the library's targets from its sources. One without a CMake package is only its headers.
function(add_from_source name header address tag)
  # SOURCE_SUBDIR names no directory, which leaves add_subdirectory to this function.
  FetchContent_Declare(${name} GIT_REPOSITORY ${address} GIT_TAG ${tag} GIT_SHALLOW ON
    SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR source BINARY_DIR binary)
  if(header)
    add_header_library(${name} ${source})
    return()
  endif()
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  set(CMAKE_UNITY_BUILD OFF)
  foreach(extra BUILD_TESTING EIGEN_BUILD_DOC HWY_ENABLE_TESTS HWY_ENABLE_EXAMPLES)
    set(${extra} OFF CACHE BOOL "")
  endforeach()
  add_subdirectory(${source} ${binary} EXCLUDE_FROM_ALL)
  if(name STREQUAL hwy)
    add_library(hwy::hwy ALIAS hwy)
    add_library(hwy::hwy_contrib ALIAS hwy_contrib)
  endif()
endfunction()

function(add_header_library name directory)
  add_library(${name}::${name} INTERFACE IMPORTED)
  target_include_directories(${name}::${name} INTERFACE ${directory})
endfunction()

# Sets `found`, from the arguments of require_library.
macro(find_library_package)
  if(arg_HEADER)
    find_path(${name}_INCLUDE_DIR ${arg_HEADER} PATH_SUFFIXES ${arg_IN})
    set(found ${${name}_INCLUDE_DIR})
    if(found)
      add_header_library(${name} ${found})
    endif()
  else()
    find_package(${name} ${arg_VERSION} CONFIG QUIET)
    set(found ${${name}_FOUND})
  endif()
endmacro()

# require_library(<CMake package> [VERSION <minimum>] DEBIAN <package> GIT <address> <tag>)
# For a library without a CMake package, HEADER <file> IN <directory> makes the target <name>::<name>.
function(require_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "VERSION;DEBIAN;HEADER;IN" "GIT")
  find_library_package()
  if(NOT found AND NOT UNMIX_SUPPLY_LIBRARIES)
    message(FATAL_ERROR "${name} ${arg_VERSION} is missing. Its Debian package is ${arg_DEBIAN}.")
  endif()
  if(NOT found AND APT_GET)
    unpack_debian_package(${arg_DEBIAN})
    find_library_package()
  endif()
  if(NOT found)
    add_from_source(${name} "${arg_HEADER}" ${arg_GIT})
  endif()
endfunction()

# Installs the shared libraries that were unpacked, each under the name that the loader looks for.
function(install_supplied_libraries destination)
  file(GLOB links ${supplied_root}/usr/lib/*/*.so.*)
  list(FILTER links INCLUDE REGEX "\\.so\\.[0-9]+$")
  list(FILTER links EXCLUDE REGEX "_test\\.so")
  foreach(link IN LISTS links)
    file(REAL_PATH ${link} library)
    cmake_path(GET link FILENAME name)
    install(FILES ${library} DESTINATION ${destination} RENAME ${name})
  endforeach()
endfunction()
