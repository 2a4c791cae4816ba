# The library, its headers, the command, and the package that find_package(unmix) reads.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Before 1.0, each minor version may change the interface.
set_target_properties(unmix PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
write_basic_package_version_file(unmix-config-version.cmake COMPATIBILITY SameMinorVersion)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/unmix)
install(TARGETS unmix EXPORT unmix-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/unmix TYPE INCLUDE)
install(EXPORT unmix-targets NAMESPACE unmix:: DESTINATION ${package_directory})
install(FILES cmake/unmix-config.cmake ${PROJECT_BINARY_DIR}/unmix-config-version.cmake
  DESTINATION ${package_directory})

if(TARGET unmix_cli)
  file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(unmix_cli PROPERTIES INSTALL_RPATH ${origin}/${to_library})
  install(TARGETS unmix_cli)
endif()
