# SPDX-License-Identifier: GPL-2.0-only
#
# Read only in an ns-3 tree, where examples/NAME.cc becomes the program innet-NAME.

innet_select(examples "examples/[^/]+\\.cc")
foreach(example IN LISTS examples)
  get_filename_component(name ${example} NAME_WE)
  build_lib_example(
    NAME innet-${name}
    SOURCE_FILES ${name}.cc
    LIBRARIES_TO_LINK ${libinnet-ml} ${INNET_NS3_LIBRARIES}
  )
endforeach()
