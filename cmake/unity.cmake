# With CMAKE_UNITY_BUILD, compiles each directory of a target as one file: most of the time goes into
# parsing Eigen and the standard library. A file that Highway includes once for each instruction
# set is compiled alone.
function(set_unity_groups target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} is_per_target REGEX "HWY_TARGET_INCLUDE")
    if(NOT is_per_target)
      cmake_path(GET source PARENT_PATH directory)
      cmake_path(RELATIVE_PATH directory)
      # Each solver's directory is too small to pay for a file of its own.
      string(REGEX REPLACE "^solvers/.*" solvers directory "${directory}")
      string(MAKE_C_IDENTIFIER "${directory}" group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP "${group}")
    endif()
  endforeach()
endfunction()
