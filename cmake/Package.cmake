# The library target krylane::krylane, and what `cmake --install` gives.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(krylane_library INTERFACE)
add_library(krylane::krylane ALIAS krylane_library)
set_target_properties(krylane_library PROPERTIES EXPORT_NAME krylane)
target_compile_features(krylane_library INTERFACE cxx_std_17)
target_include_directories(krylane_library INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(krylane_library INTERFACE $<LINK_ONLY:krylane_solver>)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/krylane)
set_target_properties(krylane PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS krylane)
install(TARGETS krylane_library krylane_solver krylane_precond krylane_formats krylane_core EXPORT krylane-targets)
install(DIRECTORY include/krylane TYPE INCLUDE)
install(EXPORT krylane-targets NAMESPACE krylane:: DESTINATION ${package})
configure_package_config_file(cmake/krylane-config.cmake.in krylane-config.cmake INSTALL_DESTINATION ${package})
write_basic_package_version_file(krylane-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/krylane-config.cmake ${PROJECT_BINARY_DIR}/krylane-config-version.cmake
        DESTINATION ${package})
