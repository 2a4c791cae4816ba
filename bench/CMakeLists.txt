add_executable(pass_benchmark EXCLUDE_FROM_ALL pass.cpp)
set_target_properties(pass_benchmark PROPERTIES UNITY_BUILD OFF)
target_include_directories(pass_benchmark PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(pass_benchmark PRIVATE unmix hwy::hwy fmt::fmt)
