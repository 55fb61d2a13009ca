# SPDX-License-Identifier: GPL-2.0-only
#
# The targets that an outside project links: innet-ml::innet-ml for the whole module, and
# innet-ml::NAME for helper/NAME with all that it uses.

add_library(innet-ml INTERFACE)
add_library(innet-ml::innet-ml ALIAS innet-ml)
target_compile_features(innet_external INTERFACE cxx_std_17)

foreach(part IN LISTS INNET_SIMULATED_PARTS)
  innet_library(library ${part})
  target_link_libraries(innet-ml INTERFACE ${library})
  if(part MATCHES "^helper/([^/]+)$")
    add_library(innet-ml::${CMAKE_MATCH_1} ALIAS ${library})
    set_target_properties(${library} PROPERTIES EXPORT_NAME ${CMAKE_MATCH_1})
  endif()
endforeach()
