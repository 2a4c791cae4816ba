file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(unmix_cli ${sources})
set_unity_groups(unmix_cli)
set_target_properties(unmix_cli PROPERTIES OUTPUT_NAME unmix)
target_include_directories(unmix_cli PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(unmix_cli PRIVATE unmix CLI11::CLI11 nlohmann_json::nlohmann_json)

# Optimising CLI11 alone takes longer than the rest together, and only JSON is made in bulk here.
target_compile_options(unmix_cli PRIVATE -O0)
set_source_files_properties(json.cpp PROPERTIES COMPILE_OPTIONS -O1)
