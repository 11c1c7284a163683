# What `cmake --install` gives, and `cpack` packs. It works from wherever it is moved to.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/krylane)
install(TARGETS krylane_library krylane_solver krylane_precond krylane_krylov krylane_formats krylane_comm krylane_core
        EXPORT krylane-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/krylane TYPE INCLUDE)
install(EXPORT krylane-targets NAMESPACE krylane:: DESTINATION ${package})

# C and Fortran have targets of their own, so that a project with no C++ can load them.
install(TARGETS krylane_c EXPORT krylane-c-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/krylane.h TYPE INCLUDE)
set(modules ${CMAKE_INSTALL_INCLUDEDIR}/krylane/fortran)
install(FILES bindings/fortran/krylane.f90 DESTINATION ${modules})
if(KRYLANE_HAS_FORTRAN)
  install(TARGETS krylane_fortran EXPORT krylane-c-targets INCLUDES DESTINATION ${modules})
  install(DIRECTORY ${PROJECT_BINARY_DIR}/bindings/modules/ DESTINATION ${modules})
  set(pc_fortran_flags " -I\${includedir}/krylane/fortran")
  set(pc_fortran_library " -lkrylane_fortran")
endif()
install(EXPORT krylane-c-targets NAMESPACE krylane:: DESTINATION ${package})
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(bindings/c/krylane.pc.in krylane.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/krylane.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

configure_package_config_file(cmake/krylane-config.cmake.in krylane-config.cmake INSTALL_DESTINATION ${package})
write_basic_package_version_file(krylane-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/krylane-config.cmake ${PROJECT_BINARY_DIR}/krylane-config-version.cmake
        DESTINATION ${package})

set(manual ${CMAKE_INSTALL_DATADIR}/doc/krylane)
install(FILES CHANGELOG.md LICENSE README.md DESTINATION ${manual})
install(DIRECTORY docs DESTINATION ${manual})
if(NOT KRYLANE_PROGRAM)
  return()
endif()

set(data ${CMAKE_INSTALL_DATADIR}/krylane)
set_target_properties(krylane PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(krylane ${binding_targets})  # tools/run builds only the program, and that must be enough to install
install(TARGETS krylane)
install(FILES ${PROJECT_BINARY_DIR}/deck.schema.json DESTINATION ${data})
install(DIRECTORY inputs examples DESTINATION ${data} PATTERN *.result.h5 EXCLUDE PATTERN *.study EXCLUDE)
install(FILES app/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME krylane)

# Python looks for a script's modules beside the file that a link leads to.
install(DIRECTORY tools/plotting tools/validation DESTINATION ${data}/tools PATTERN __pycache__ EXCLUDE)
file(RELATIVE_PATH tools ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/krylane/tools)
foreach(tool plot validate)
  install(PROGRAMS tools/${tool}.py DESTINATION ${data}/tools)
  file(CREATE_LINK ${tools}/${tool}.py ${PROJECT_BINARY_DIR}/app/krylane-${tool} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/app/krylane-${tool} TYPE BIN)
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  string(REPLACE none cpu device ${KRYLANE_BUILT_GPU})
  set(CPACK_PACKAGE_FILE_NAME krylane-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}-${device})
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
