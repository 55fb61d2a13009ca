# SPDX-License-Identifier: GPL-2.0-only
#
# The build as contrib/innet-ml in an ns-3 tree: one library of all that is simulated. The tool and
# the exporters belong to the standalone build.

include(${CMAKE_CURRENT_LIST_DIR}/parts.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/generated.cmake)

# ns-3 looks for headers and libraries in its own way, and offers no find_package of ours.
set(missing)
set(includes)
innet_read_list(needs packages.txt)
list(FILTER needs INCLUDE REGEX "^build [^ ]+ ")
foreach(need IN LISTS needs)
  separate_arguments(need)
  list(GET need 1 package)
  list(GET need 2 header)
  find_path(INNET_PATH_${package} ${header} PATH_SUFFIXES eigen3)
  if(INNET_PATH_${package})
    list(APPEND includes ${INNET_PATH_${package}})
  else()
    list(APPEND missing "${header} (${package})")
  endif()
endforeach()

set(sources)
set(headers)
set(libraries)
foreach(part IN LISTS INNET_SIMULATED_PARTS)
  innet_unite(united ${part})
  list(APPEND sources "${united}")
  list(APPEND headers ${INNET_${part}_HEADERS})
  list(APPEND libraries ${INNET_${part}_USES})
endforeach()
list(FILTER libraries INCLUDE REGEX "^-l")
list(REMOVE_DUPLICATES libraries)
foreach(library IN LISTS libraries)
  string(SUBSTRING ${library} 2 -1 name)
  find_library(INNET_LIBRARY_${name} ${name})
  if(NOT INNET_LIBRARY_${name})
    list(APPEND missing "lib${name}")
  endif()
endforeach()

if(missing)
  string(REPLACE ";" ", " missing "${missing}")
  message(STATUS "Skipping innet-ml, which needs ${missing}")
  return()
endif()

innet_generate(${NS3_VER})
include_directories(SYSTEM ${includes})
include_directories($<BUILD_INTERFACE:${INNET_GENERATED}>)
add_compile_options(-ffp-contract=off)

build_lib(
  LIBNAME innet-ml
  SOURCE_FILES ${sources}
  HEADER_FILES ${headers}
  LIBRARIES_TO_LINK ${INNET_NS3_LIBRARIES} ${libraries}
  TEST_SOURCES test/ns3/innet-ml-test-suite.cc
)
