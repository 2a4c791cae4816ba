# Installs the build in BUILD, moves the installation, and builds the consumer project against it.
function(run)
  execute_process(COMMAND ${ARGV} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(scratch ${BUILD}/tests/package)
file(REMOVE_RECURSE ${scratch})
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${scratch}/installed)
file(RENAME ${scratch}/installed ${scratch}/moved)
run(${scratch}/moved/bin/unmix --version)

# Only the module for MAT files gives this message, so the moved library has found it.
if(EXISTS ${BUILD}/src/libunmix_matlab.so)
  file(WRITE ${scratch}/text.mat "text")
  execute_process(COMMAND ${scratch}/moved/bin/unmix info ${scratch}/text.mat ERROR_VARIABLE error_message)
  if(NOT error_message MATCHES "invalid MAT file")
    message(FATAL_ERROR "${error_message}")
  endif()
endif()

run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR} -B ${scratch}/build -G ${GENERATOR}
  -DCMAKE_PREFIX_PATH=${scratch}/moved)
run(${CMAKE_COMMAND} --build ${scratch}/build)
run(${scratch}/build/consumer)
