# SPDX-License-Identifier: GPL-2.0-only
#
# The sources that configuring writes into INNET_GENERATED: the version, embedded text, and the
# one file of each part.

set(INNET_GENERATED "${CMAKE_CURRENT_BINARY_DIR}/include")

# Writes a file only if it would change, so that nothing is rebuilt in vain.
function(innet_write path content)
  if(EXISTS "${path}")
    file(READ "${path}" old)
    if(old STREQUAL content)
      return()
    endif()
  endif()
  file(WRITE "${path}" "${content}")
endfunction()

# Sets `out` to a file's text as a C++ string literal.
function(innet_literal out name)
  innet_watch("${INNET_ROOT}/${name}")
  file(READ "${INNET_ROOT}/${name}" text)
  set(${out} "R\"innet-text(${text})innet-text\"" PARENT_SCOPE)
endfunction()

# Sets `out` to one file that includes all of a part's sources: most of a compiler's time goes on the
# headers and templates that they share. CMake's own unity builds use absolute paths, which would
# keep checkouts from sharing the compiler's cache.
function(innet_unite out part)
  set(text "#ifndef __clang__\n#pragma GCC diagnostic ignored \"-Wsubobject-linkage\"\n#endif\n")
  foreach(source IN LISTS INNET_${part}_SOURCES)
    file(RELATIVE_PATH path "${INNET_GENERATED}/parts" "${INNET_ROOT}/${source}")
    get_filename_component(name ${source} NAME_WE)
    string(MAKE_C_IDENTIFIER ${name} name)
    # Each file may define a log component, which ns-3 always calls g_log.
    string(APPEND text "#define g_log g_log_${name}\n#include \"${path}\"\n#undef g_log\n")
  endforeach()
  if("+${part}" IN_LIST INNET_HELPERS_USE) # The name by which the linker is made to take it in.
    string(REPLACE "/" "_" name "innet_${part}")
    string(APPEND text "extern \"C\" { char ${name}; }\n")
  endif()
  string(REPLACE "/" "-" name ${part})
  innet_write("${INNET_GENERATED}/parts/${name}.cc" "${text}")
  set(${out} "${INNET_GENERATED}/parts/${name}.cc" PARENT_SCOPE)
endfunction()

function(innet_generate ns3_version)
  innet_watch("${INNET_ROOT}/VERSION")
  file(STRINGS "${INNET_ROOT}/VERSION" version)
  innet_write(
    "${INNET_GENERATED}/innet-version.inc"
    "#define INNET_VERSION \"${version}\"\n#define INNET_NS3_VERSION \"${ns3_version}\"\n"
  )

  set(table "")
  innet_select(profiles "contrib/innet-ml/profiles/[^/]+\\.toml")
  foreach(profile IN LISTS profiles)
    string(REGEX REPLACE "^.*/(.*)\\.toml$" "\\1" name "${profile}")
    innet_literal(literal "${profile}")
    string(APPEND table "{\"${name}\", ${literal}},\n")
  endforeach()
  innet_write("${INNET_GENERATED}/innet-profiles.inc" "${table}")

  innet_read_list(files embedded.txt)
  foreach(file IN LISTS files)
    get_filename_component(name "${file}" NAME)
    innet_literal(literal "${file}")
    innet_write("${INNET_GENERATED}/${name}.inc" "${literal}\n")
  endforeach()
endfunction()
