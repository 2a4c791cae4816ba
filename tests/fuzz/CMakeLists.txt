# One program for each parser of our own. `make fuzz` builds and runs them.
add_custom_target(fuzzers)

function(add_fuzzer name source)
  add_executable(fuzz_${name} ${source})
  target_compile_definitions(fuzz_${name} PRIVATE FUZZED_FORMAT=make_${name}_format)
  target_link_libraries(fuzz_${name} PRIVATE unmix_internal)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endfunction()

foreach(format table npy edf brainvision)
  add_fuzzer(${format} format.cpp)
endforeach()
add_fuzzer(wave wave.cpp)
add_fuzzer(model model.cpp)
