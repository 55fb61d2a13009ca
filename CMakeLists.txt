# SPDX-License-Identifier: GPL-2.0-only
#
# Builds against an installed ns-3 (./innet does that), or as contrib/innet-ml in an ns-3 tree.

if(COMMAND build_lib)
  # ns-3 reads this file as text to learn which of its modules we need.
  set(INNET_NS3_LIBRARIES
      ${libcore}
      ${libnetwork}
      ${libinternet}
      ${libapplications}
      ${libpoint-to-point}
      ${libtraffic-control}
  )
  include(${CMAKE_CURRENT_LIST_DIR}/cmake/in-tree.cmake)
  return()
endif()

cmake_minimum_required(VERSION 3.16)
project(innet-ml LANGUAGES CXX)
include(${CMAKE_CURRENT_LIST_DIR}/cmake/standalone.cmake)
