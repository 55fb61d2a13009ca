# SPDX-License-Identifier: GPL-2.0-only
#
# The build against an installed ns-3: a static library for each part, and programs that link only
# the parts whose headers they include, so that a command builds no more than it needs.

include(${CMAKE_CURRENT_LIST_DIR}/parts.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/generated.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/toolchain.cmake)

innet_generate(${INNET_NS3_VERSION})
target_include_directories(innet_external INTERFACE $<BUILD_INTERFACE:${INNET_GENERATED}>)

# Sets `out` to the library of a part, or of a "-lNAME".
function(innet_library out part)
  if(part MATCHES "^-l")
    set(${out} ${part} PARENT_SCOPE)
  elseif(part IN_LIST INNET_PARTS)
    string(REPLACE "/" "_" name "innet_${part}")
    set(${out} ${name} PARENT_SCOPE)
  else()
    message(FATAL_ERROR "parts.txt names the part ${part}, but has no line for it")
  endif()
endfunction()

# As in an ns-3 tree, every header is reached as "ns3/NAME.h".
foreach(part IN LISTS INNET_PARTS)
  foreach(header IN LISTS INNET_${part}_HEADERS)
    get_filename_component(name ${header} NAME)
    if(DEFINED INNET_PART_OF_${name} OR EXISTS "${INNET_NS3_INCLUDE}/ns3/${name}")
      message(FATAL_ERROR "${header}: ns-3 or another part has a header of this name")
    endif()
    set(INNET_PART_OF_${name} ${part})
    file(RELATIVE_PATH path "${INNET_GENERATED}/ns3" "${INNET_ROOT}/${header}")
    innet_write("${INNET_GENERATED}/ns3/${name}" "#include \"${path}\"\n")
  endforeach()
endforeach()

# A plain build makes what is installed; this target adds the tests, benchmarks and examples.
add_custom_target(innet-all)

# Adds a program from its sources and private headers.
function(innet_program name options)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  if(NOT name MATCHES "^innet-scratch-") # A user's unfinished script must not fail the tests.
    add_dependencies(innet-all ${name})
  endif()
  target_compile_options(${name} PRIVATE ${options})
  innet_watch(${ARGN})
  set(parts core)
  foreach(file IN LISTS ARGN)
    file(STRINGS "${INNET_ROOT}/${file}" lines REGEX "^# *include *[\"<]ns3/")
    foreach(line IN LISTS lines)
      string(REGEX REPLACE "^[^/]*/([^\">]*).*" "\\1" header "${line}")
      list(APPEND parts ${INNET_PART_OF_${header}})
      # A script is edited again and again, and our headers would be most of each compilation.
      if(name MATCHES "^innet-scratch-" AND DEFINED INNET_PART_OF_${header})
        target_precompile_headers(${name} PRIVATE <ns3/${header}>)
      endif()
    endforeach()
  endforeach()
  list(REMOVE_DUPLICATES parts)
  foreach(part IN LISTS parts)
    innet_library(library ${part})
    target_link_libraries(${name} PRIVATE ${library})
  endforeach()
endfunction()

# Editors learn from this target how to compile each source alone.
add_library(innet-separately OBJECT EXCLUDE_FROM_ALL)
target_link_libraries(innet-separately PRIVATE innet_external)

foreach(part IN LISTS INNET_PARTS)
  innet_library(library ${part})
  set(options ${INNET_FAST_OPTIONS})
  if(INNET_${part}_MARKS)
    set(options ${INNET_COLD_OPTIONS})
  elseif(part IN_LIST INNET_PACKET_PARTS)
    list(APPEND options ${INNET_PACKET_OPTIONS})
  endif()
  if(INNET_${part}_SOURCES)
    innet_unite(united ${part})
    add_library(${library} STATIC EXCLUDE_FROM_ALL "${united}")
    target_compile_options(${library} PRIVATE ${options})
    target_sources(innet-separately PRIVATE ${INNET_${part}_SOURCES})
    set(scope PUBLIC)
  else()
    add_library(${library} INTERFACE)
    set(scope INTERFACE)
  endif()
  target_link_libraries(${library} ${scope} innet_external)

  if("${INNET_${part}_DIR}/main.cc" IN_LIST INNET_FILES)
    string(REGEX REPLACE "^(cli|systems/[^/]+)" "innet" program ${part})
    string(REPLACE "/" "-" program ${program})
    innet_program(${program} "${options}" ${INNET_${part}_DIR}/main.cc)
    target_link_libraries(${program} PRIVATE ${library})
    if(program MATCHES "^innet")
      list(APPEND INNET_INSTALLED_PROGRAMS ${program})
    endif()
  endif()

  foreach(used IN LISTS INNET_${part}_USES)
    string(REGEX REPLACE "^\\+" "" name ${used})
    innet_library(used_library ${name})
    target_link_libraries(${library} ${scope} ${used_library})
    if(NOT name STREQUAL used AND part MATCHES "^helper/")
      # Nothing calls a part that only registers, so the linker is asked for a name that it has.
      target_link_libraries(${library} INTERFACE -Wl,-u,${used_library})
    elseif(NOT name STREQUAL used)
      target_sources(${program} PRIVATE $<TARGET_OBJECTS:${used_library}>)
    endif()
  endforeach()
endforeach()

# Adds the program PREFIX<name> for each FOLDER/<name>.cc.
function(innet_programs folder prefix)
  innet_select(sources "${folder}/[A-Za-z0-9_][A-Za-z0-9_.-]*\\.cc")
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WLE)
    innet_program(${prefix}${name} "${INNET_FAST_OPTIONS}" ${source})
    if(folder STREQUAL "scratch")
      target_compile_options(${prefix}${name} PRIVATE -Wno-error)
    endif()
  endforeach()
endfunction()

innet_programs(examples innet-)
innet_programs(scratch innet-scratch-)
innet_programs(bench innet-bench-)

# An example that says "// Scenario: ..." is one that the tool lists and runs.
set(listing "")
innet_select(examples "examples/[^/]+\\.cc")
foreach(example IN LISTS examples)
  file(READ "${INNET_ROOT}/${example}" head LIMIT 2000)
  if(head MATCHES "// Scenario: ([^\n]*)")
    get_filename_component(name ${example} NAME_WLE)
    string(APPEND listing "${name} ${CMAKE_MATCH_1}\n")
    list(APPEND INNET_INSTALLED_PROGRAMS innet-${name})
  endif()
endforeach()
innet_write("${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/scenarios.txt" "${listing}")
# A program finds the package that runs its controllers beside itself.
file(CREATE_LINK "${INNET_ROOT}/python" "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/python" SYMBOLIC)

include(${CMAKE_CURRENT_LIST_DIR}/library.cmake)
# Inside another project, as by FetchContent, only what that project links is built.
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  include(${CMAKE_CURRENT_LIST_DIR}/tests.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/fuzz.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/install.cmake)
endif()
