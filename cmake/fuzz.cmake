# SPDX-License-Identifier: GPL-2.0-only
#
# innet-fuzz, which is built only when it is asked for. Clang compiles the readers alone, with
# libFuzzer's coverage and the sanitizers; all else comes from the ordinary libraries.

find_program(INNET_CLANG clang++)
if(NOT INNET_CLANG OR INNET_SANITIZE OR NOT CMAKE_GENERATOR STREQUAL "Ninja")
  return()
endif()

set(readers
    "core/innet-(quantity|text)"
    "io/innet-(columns|csv-reader|document|document-assembler|encoding|fields|text-file)"
    "net/topology/net-(graph-formats|link-list|topology|topology-document|topology-file)"
    "net/traffic/.*"
    "devices/pisa/(import/.*|stf/.*|pisa-(entry-rules|json|validate-.*|value))"
    "ml/.*"
    "systems/opal/opal-(faults|files)"
    "systems/qtaccel/qtaccel-(grid|table-file)"
    "collective/workloads/training-workload-file|systems/controller/controller-flow-file|rl/rl-replay"
)
set(sources test/fuzz/readers.cc)
foreach(reader IN LISTS readers)
  innet_select(found "contrib/innet-ml/(${reader})\\.cc")
  list(APPEND sources ${found})
endforeach()
set(sanitize -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)

set(objects)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  set(object "${PROJECT_BINARY_DIR}/fuzz/${name}.o")
  add_custom_command(
    OUTPUT "${object}"
    COMMAND "${INNET_CLANG}" -std=c++17 -O1 -g1 ${sanitize} -D_GLIBCXX_ASSERTIONS
            "-DINNET_ROOT=\"${INNET_ROOT}\"" "-I${INNET_GENERATED}" -idirafter "${INNET_NS3_INCLUDE}"
            -MD -MF "${object}.d" -c "${INNET_ROOT}/${source}" -o "${object}"
    DEPENDS "${INNET_ROOT}/${source}"
    DEPFILE "${object}.d"
    COMMENT "Building ${name} for the fuzzer"
    VERBATIM
  )
  list(APPEND objects "${object}")
endforeach()

set(libraries)
set(archives)
set(system)
foreach(part IN LISTS INNET_SIMULATED_PARTS)
  innet_library(library ${part})
  list(APPEND libraries ${library})
  list(APPEND archives $<TARGET_FILE:${library}>)
  list(APPEND system ${INNET_${part}_USES})
endforeach()
list(FILTER system INCLUDE REGEX "^-l")
get_target_property(external innet_external INTERFACE_LINK_LIBRARIES)
add_custom_command(
  OUTPUT "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/innet-fuzz"
  COMMAND "${INNET_CLANG}" ${sanitize} ${objects} -Wl,--start-group ${archives} -Wl,--end-group
          -Wl,--as-needed ${external} ${system} -o "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/innet-fuzz"
  DEPENDS ${objects} ${libraries}
  VERBATIM
)
add_custom_target(innet-fuzz DEPENDS "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/innet-fuzz")
