# SPDX-License-Identifier: GPL-2.0-only
#
# Compiler settings and outside libraries of the standalone build.

option(INNET_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
# Another compiler or other options than CI's may warn of new things, which must not stop a user.
set(tested OFF)
if("${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" MATCHES "^GNU 12\\."
   AND NOT CMAKE_BUILD_TYPE
   AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR
)
  set(tested ON)
endif()
option(INNET_WERROR "Treat warnings as errors" ${tested})

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

# Contraction into fused multiply-adds would make results differ between processors.
add_compile_options(-Wall -Wextra -ffp-contract=off $<$<BOOL:${INNET_WERROR}>:-Werror>)

# NS_LOG stays in, so that users can follow a packet in the optimised build.
add_compile_definitions(NS3_LOG_ENABLE)

# What runs for each packet is optimised. Other code is less so, and tests not at all: they build
# faster.
if(INNET_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
elseif(NOT CMAKE_BUILD_TYPE)
  # Unaligned, QTAccel's model ran a quarter slower or not, by where the linker had put it.
  set(INNET_FAST_OPTIONS -O2 -falign-functions=64)
  set(INNET_COLD_OPTIONS -Og)
  # On a packet's way, GCC's pairing of neighbouring counters into vectors only costs time.
  set(INNET_PACKET_PARTS net devices/pisa/engine devices/pisa/switch collective systems/switchml)
  set(INNET_PACKET_OPTIONS -fno-tree-slp-vectorize)
endif()

find_program(INNET_CCACHE ccache)
if(INNET_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With paths made relative, every checkout shares one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${INNET_ROOT}" CCACHE_NOHASHDIR=1
                                  CCACHE_DEPEND=1 "${INNET_CCACHE}"
  )
endif()
find_program(INNET_LLD ld.lld)
if(INNET_LLD)
  add_link_options(-fuse-ld=lld)
endif()

# ns-3's CMake package forces every library on a program, and asks for its tools and the headers of
# GSL, SQLite and libxml2. With the library files alone, a program loads just those that it uses.
find_path(INNET_NS3_INCLUDE ns3/simulator.h)
find_path(INNET_NS3_LIB cmake/ns3/ns3Config.cmake PATH_SUFFIXES lib/${CMAKE_LIBRARY_ARCHITECTURE} lib64 lib
          PATHS ${CMAKE_PREFIX_PATH} ${CMAKE_SYSTEM_PREFIX_PATH}
)
if(NOT INNET_NS3_INCLUDE OR NOT INNET_NS3_LIB)
  message(FATAL_ERROR "ns-3 is not installed; CMAKE_PREFIX_PATH can say where it is")
endif()
file(READ "${INNET_NS3_LIB}/cmake/ns3/ns3ConfigVersion.cmake" text)
string(REGEX MATCH "set\\(PACKAGE_VERSION \"([^\"]*)" text "${text}")
set(INNET_NS3_VERSION "${CMAKE_MATCH_1}")

add_library(innet_external INTERFACE)
target_include_directories(innet_external SYSTEM INTERFACE "${INNET_NS3_INCLUDE}")
target_link_options(innet_external INTERFACE -Wl,--as-needed)
file(GLOB ns3_libraries "${INNET_NS3_LIB}/libns3*.so")
foreach(module flow-monitor internet-apps applications internet traffic-control point-to-point csma
               network core
)
  set(found ${ns3_libraries})
  list(FILTER found INCLUDE REGEX "/libns3[0-9.]*(-dev)?-${module}(-default|-optimized|-debug)?\\.so$")
  if(NOT found)
    message(FATAL_ERROR "the ns-3 in ${INNET_NS3_LIB} lacks the module ${module}")
  endif()
  list(GET found 0 found)
  target_link_libraries(innet_external INTERFACE "${found}")
endforeach()

# Debian's toml++ comes compiled, which saves ten seconds; elsewhere its headers serve alone.
find_library(INNET_TOML tomlplusplus)
if(INNET_TOML)
  target_link_libraries(innet_external INTERFACE "${INNET_TOML}")
  add_compile_definitions(TOML_HEADER_ONLY=0 TOML_SHARED_LIB=1)
endif()

find_path(INNET_EIGEN Eigen/Core PATH_SUFFIXES eigen3)
if(INNET_EIGEN)
  target_include_directories(innet_external SYSTEM INTERFACE "${INNET_EIGEN}")
endif()
