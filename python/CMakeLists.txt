find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# The package is laid out in the build directory too, so PYTHONPATH=build/python works without pip.
set(package ${CMAKE_CURRENT_BINARY_DIR}/unmix)
file(MAKE_DIRECTORY ${package}/bin)
file(GLOB modules CONFIGURE_DEPENDS unmix/*.py unmix/py.typed)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC COPY_ON_ERROR)
endforeach()

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${bindings})
target_link_libraries(_core PRIVATE unmix)
target_compile_options(nanobind-static PRIVATE -w)
set_unity_groups(_core)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

nanobind_add_stub(core_stub MODULE unmix._core OUTPUT ${package}/_core.pyi
  PYTHON_PATH ${CMAKE_CURRENT_BINARY_DIR} DEPENDS _core)

if(TARGET unmix_cli)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/cli/unmix ${package}/bin/unmix SYMBOLIC)
endif()

# In the wheel, the extension and the command share one copy of the library.
if(SKBUILD)
  set_target_properties(_core unmix PROPERTIES INSTALL_RPATH ${origin})
  set_target_properties(unmix_cli PROPERTIES INSTALL_RPATH ${origin}/..)
  install(TARGETS _core unmix LIBRARY DESTINATION unmix RUNTIME DESTINATION unmix)
  install(TARGETS unmix_cli DESTINATION unmix/bin)
  install(FILES ${package}/_core.pyi DESTINATION unmix)
  install_supplied_libraries(unmix)
endif()
