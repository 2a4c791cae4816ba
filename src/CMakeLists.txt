file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/io/matlab/")
add_library(unmix SHARED ${sources})
add_library(unmix::unmix ALIAS unmix)
set_unity_groups(unmix)
set_target_properties(unmix PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# The public headers need no more than C++20.
target_compile_features(unmix PUBLIC cxx_std_20)
target_include_directories(unmix
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(unmix
  PUBLIC Eigen3::Eigen
  PRIVATE hwy::hwy hwy::hwy_contrib nlohmann_json::nlohmann_json mustache::mustache
          Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(unmix PRIVATE -fno-math-errno -fno-semantic-interposition)
# #embed is standard from C++26 on.
target_compile_options(unmix PRIVATE $<IF:$<CXX_COMPILER_ID:GNU>,-Wno-c++26-extensions,-Wno-c23-extensions>)
set_source_files_properties(core/version.cpp PROPERTIES COMPILE_DEFINITIONS UNMIX_VERSION="${PROJECT_VERSION}")

# A caller may instantiate Eigen for another instruction set; the library must keep its own copy.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_link_options(unmix PRIVATE LINKER:-Bsymbolic-functions)
endif()

# Gives a target one of the optional libraries, if it was found.
function(link_if_found target library)
  if(${library}_INCLUDE_DIR AND ${library}_LIBRARY)
    target_include_directories(${target} SYSTEM PRIVATE ${${library}_INCLUDE_DIR})
    target_link_libraries(${target} PRIVATE ${${library}_LIBRARY})
    target_compile_definitions(${target} PRIVATE UNMIX_WITH_${library})
  endif()
endfunction()

link_if_found(unmix SNDFILE)

# The same objects for tests and benchmarks, which call functions that are not exported.
add_library(unmix_internal STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:unmix>)
add_dependencies(unmix_internal unmix)
set_target_properties(unmix_internal PROPERTIES LINKER_LANGUAGE CXX UNITY_BUILD OFF)
target_include_directories(unmix_internal INTERFACE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(unmix_internal INTERFACE $<TARGET_PROPERTY:unmix,LINK_LIBRARIES>)

# matio and HDF5 bring some thirty libraries, which take longer to load than a small fit takes.
if(MATIO_INCLUDE_DIR AND MATIO_LIBRARY)
  file(GLOB matlab_sources CONFIGURE_DEPENDS io/matlab/*.cpp)
  add_unmix_module(unmix_matlab ${matlab_sources} io/bytes.cpp io/text.cpp core/buffer.cpp)
  find_package(ZLIB REQUIRED)
  target_link_libraries(unmix_matlab PRIVATE ZLIB::ZLIB Threads::Threads)
  link_if_found(unmix_matlab MATIO)
  link_if_found(unmix_matlab HDF5)
endif()
