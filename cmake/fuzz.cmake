# SPDX-License-Identifier: GPL-2.0-only
#
# The fuzzers, which are built only when they are asked for. Clang compiles the parts that are
# fuzzed, with libFuzzer's coverage and the sanitizers; all else comes from the ordinary libraries.

find_program(INNET_CLANG clang++)
if(NOT INNET_CLANG OR INNET_SANITIZE OR NOT CMAKE_GENERATOR STREQUAL "Ninja")
  return()
endif()

set(INNET_FUZZ_OPTIONS -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)

# Adds the program `name` from `main`, the parts after FUZZED and, as they are, those after LINKED
# and all that any of them uses.
function(innet_fuzzer name main)
  cmake_parse_arguments(PARTS "" "" "FUZZED;LINKED" ${ARGN})
  set(sources "${INNET_ROOT}/${main}")
  foreach(part IN LISTS PARTS_FUZZED)
    innet_unite(united ${part})
    list(APPEND sources "${united}")
  endforeach()

  set(objects)
  foreach(source IN LISTS sources)
    get_filename_component(stem ${source} NAME_WE)
    set(object "${PROJECT_BINARY_DIR}/fuzz/${stem}.o")
    add_custom_command(
      OUTPUT "${object}"
      COMMAND "${INNET_CLANG}" -std=c++17 -O1 -g1 ${INNET_FUZZ_OPTIONS} -D_GLIBCXX_ASSERTIONS
              "-DINNET_ROOT=\"${INNET_ROOT}\"" "-I${INNET_GENERATED}"
              -idirafter "${INNET_NS3_INCLUDE}" -MD -MF "${object}.d" -c "${source}" -o "${object}"
      DEPENDS "${source}"
      DEPFILE "${object}.d"
      COMMENT "Building ${stem} for the fuzzer"
      VERBATIM
    )
    list(APPEND objects "${object}")
  endforeach()

  set(parts)
  set(used ${PARTS_FUZZED} ${PARTS_LINKED})
  while(NOT used STREQUAL parts)
    set(parts ${used})
    foreach(part IN LISTS parts)
      list(APPEND used ${INNET_${part}_USES})
    endforeach()
    list(REMOVE_DUPLICATES used)
  endwhile()

  set(libraries)
  set(archives)
  set(system ${parts})
  foreach(part IN LISTS parts)
    if(INNET_${part}_SOURCES AND NOT part IN_LIST PARTS_FUZZED)
      innet_library(library ${part})
      list(APPEND libraries ${library})
      list(APPEND archives $<TARGET_FILE:${library}>)
    endif()
  endforeach()
  list(FILTER system INCLUDE REGEX "^-l")
  get_target_property(external innet_external INTERFACE_LINK_LIBRARIES)
  set(program "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}")
  add_custom_command(
    OUTPUT "${program}"
    COMMAND "${INNET_CLANG}" ${INNET_FUZZ_OPTIONS} ${objects} -Wl,--start-group ${archives}
            -Wl,--end-group -Wl,--as-needed ${external} ${system} -o "${program}"
    DEPENDS ${objects} ${libraries}
    VERBATIM
  )
  add_custom_target(${name} DEPENDS "${program}")
endfunction()

innet_fuzzer(
  innet-fuzz test/fuzz/readers.cc
  FUZZED core io net/topology net/traffic devices/pisa devices/pisa/import devices/pisa/stf ml rl
         collective/workloads collective/workloads/layers systems/opal systems/qtaccel
         systems/controller
)
innet_fuzzer(
  innet-fuzz-p4 test/fuzz/p4-source.cc
  FUZZED devices/pisa/source devices/pisa/source/lower devices/pisa/source/syntax
  LINKED devices/pisa/engine
)
innet_fuzzer(
  innet-fuzz-chakra test/fuzz/chakra.cc
  FUZZED collective/workloads/chakra collective/workloads/graph
)
