find_package(GTest REQUIRED)
add_custom_target(cpp_tests)

# A program that links the library statically looks for its modules in its own directory.
foreach(module libunmix_cuda.so libunmix_matlab.so)
  file(CREATE_LINK ../src/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
endforeach()

# One program for each directory, named after the part of src/ that it tests.
file(GLOB test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_files REPLACE "/.*" "" OUTPUT_VARIABLE directories)
list(REMOVE_DUPLICATES directories)
foreach(directory IN LISTS directories)
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.cpp)
  add_executable(${directory}_tests ${sources})
  target_include_directories(${directory}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${directory}_tests PRIVATE unmix_internal GTest::gmock GTest::gtest_main)
  target_compile_options(${directory}_tests PRIVATE -O1)
  set_unity_groups(${directory}_tests)
  add_dependencies(cpp_tests ${directory}_tests)
  add_test(NAME ${directory} COMMAND ${directory}_tests)
endforeach()

if(NOT UNMIX_SANITIZERS)
  add_test(NAME package COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR}
    -DGENERATOR=${CMAKE_GENERATOR} -P ${CMAKE_CURRENT_SOURCE_DIR}/package/check.cmake)
  # Never built here: it gives clang-tidy a command for the consumer project's source.
  add_library(consumer OBJECT EXCLUDE_FROM_ALL package/consumer.cpp)
  target_link_libraries(consumer PRIVATE unmix)
endif()
