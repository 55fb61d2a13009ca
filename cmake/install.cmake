# SPDX-License-Identifier: GPL-2.0-only
#
# cmake --install and CPack: the tool with its commands and scenarios, and the module as a library.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

file(STRINGS "${INNET_ROOT}/VERSION" version)
set(programs_dir "${CMAKE_INSTALL_LIBEXECDIR}/innet-ml")
set(libraries_dir "${CMAKE_INSTALL_LIBDIR}/innet-ml")
set(headers_dir "${CMAKE_INSTALL_INCLUDEDIR}/innet-ml")
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/innet-ml")

# The tool finds its programs beside itself, so bin/innet is a link into their folder.
set_target_properties(${INNET_INSTALLED_PROGRAMS} PROPERTIES EXCLUDE_FROM_ALL OFF)
install(TARGETS ${INNET_INSTALLED_PROGRAMS} DESTINATION "${programs_dir}")
install(FILES "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/scenarios.txt" DESTINATION "${programs_dir}")
file(RELATIVE_PATH tool "/${CMAKE_INSTALL_BINDIR}" "/${programs_dir}/innet")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/link")
file(CREATE_LINK "${tool}" "${PROJECT_BINARY_DIR}/link/innet" SYMBOLIC)
install(FILES "${PROJECT_BINARY_DIR}/link/innet" TYPE BIN)

# The Python package lies beside the programs too, and Debian's python3 gets a link to it.
set(modules_dir "lib/python3/dist-packages")
install(DIRECTORY python/innet DESTINATION "${programs_dir}/python" PATTERN __pycache__ EXCLUDE)
file(RELATIVE_PATH package "/${modules_dir}" "/${programs_dir}/python/innet")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/link/python")
file(CREATE_LINK "${package}" "${PROJECT_BINARY_DIR}/link/python/innet" SYMBOLIC)
install(FILES "${PROJECT_BINARY_DIR}/link/python/innet" DESTINATION "${modules_dir}")

install(DIRECTORY contrib/innet-ml/profiles examples DESTINATION "${CMAKE_INSTALL_DATADIR}/innet-ml")
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)

set(libraries innet-ml innet_external)
target_include_directories(innet_external INTERFACE $<INSTALL_INTERFACE:${headers_dir}>)
foreach(part IN LISTS INNET_SIMULATED_PARTS)
  innet_library(library ${part})
  list(APPEND libraries ${library})
  install(FILES ${INNET_${part}_HEADERS} DESTINATION "${headers_dir}/ns3")
  if(INNET_${part}_SOURCES)
    set_target_properties(${library} PROPERTIES EXCLUDE_FROM_ALL OFF)
  endif()
endforeach()
add_dependencies(innet-all ${libraries})
install(TARGETS ${libraries} EXPORT innet-ml DESTINATION "${libraries_dir}")
install(EXPORT innet-ml NAMESPACE innet-ml:: FILE innet-ml-config.cmake DESTINATION "${package_dir}")
write_basic_package_version_file(
  "${PROJECT_BINARY_DIR}/innet-ml-config-version.cmake" VERSION ${version}
  COMPATIBILITY AnyNewerVersion
)
install(FILES "${PROJECT_BINARY_DIR}/innet-ml-config-version.cmake" DESTINATION "${package_dir}")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_VERSION ${version})
set(CPACK_PACKAGE_CONTACT "The innet-ml maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "ns-3 module for machine learning inside the network")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Simulates programmable switches, SmartNICs and FPGAs.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "cpp, gnuplot-nox|gnuplot")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openmpi-bin")
# Only controllers, and a program that links the library, need these.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "python3, libns3-dev, libtomlplusplus-dev, libboost-context-dev, libboost-filesystem-dev, \
libspdlog-dev, libfmt-dev, libpugixml-dev, libpcap-dev, libunistring-dev, zlib1g-dev"
)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3-numpy, python3-pandas")
set(CPACK_STRIP_FILES ON)
include(CPack)
