# SPDX-License-Identifier: GPL-2.0-only
#
# Reads parts.txt. Sets INNET_PARTS, INNET_SIMULATED_PARTS (those of the module as a library),
# INNET_HELPERS_USE, and for each part INNET_<part>_{DIR,SOURCES,HEADERS,USES,MARKS}.

get_filename_component(INNET_ROOT "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)

# Configures again when a file changes.
function(innet_watch)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
endfunction()

# Sets `out` to the lines of a list file, without comments.
function(innet_read_list out name)
  innet_watch("${INNET_ROOT}/${name}")
  file(STRINGS "${INNET_ROOT}/${name}" lines REGEX "^[a-z]")
  set(${out} "${lines}" PARENT_SCOPE)
endfunction()

# Sets `out` to the project's files whose path from the root matches `pattern`.
function(innet_select out pattern)
  set(files ${INNET_FILES})
  list(FILTER files INCLUDE REGEX "^${pattern}$")
  set(${out} "${files}" PARENT_SCOPE)
endfunction()

# Each build checks these again, so that a new file needs no edit here.
set(INNET_FILES)
foreach(folder contrib helper examples scratch test bench)
  file(GLOB_RECURSE files RELATIVE "${INNET_ROOT}" CONFIGURE_DEPENDS "${INNET_ROOT}/${folder}/*")
  list(APPEND INNET_FILES ${files})
endforeach()

set(INNET_PARTS)
set(INNET_SIMULATED_PARTS)
innet_read_list(lines parts.txt)
foreach(line IN LISTS lines)
  string(REGEX MATCHALL "[^: ]+" words "${line}")
  list(GET words 0 part)
  list(REMOVE_AT words 0)
  list(APPEND INNET_PARTS ${part})
  if(NOT "@tool" IN_LIST words)
    list(APPEND INNET_SIMULATED_PARTS ${part})
  endif()
  set(INNET_${part}_MARKS ${words})
  list(FILTER INNET_${part}_MARKS INCLUDE REGEX "^@")
  list(FILTER words EXCLUDE REGEX "^@")
  set(INNET_${part}_USES ${words})
  if(part MATCHES "^helper/")
    list(APPEND INNET_HELPERS_USE ${words})
  endif()
  if(part MATCHES "^(helper|test)/")
    set(folder ${part})
  else()
    set(folder contrib/innet-ml/${part})
  endif()
  set(INNET_${part}_DIR ${folder})
  innet_select(INNET_${part}_SOURCES "${folder}/[^/.][^/]*\\.cc")
  innet_select(INNET_${part}_HEADERS "${folder}/[^/.][^/]*\\.h")
  list(REMOVE_ITEM INNET_${part}_SOURCES ${folder}/main.cc)
endforeach()
