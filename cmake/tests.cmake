# SPDX-License-Identifier: GPL-2.0-only
#
# Each folder test/SUITE with a NAME-test.cc is the GoogleTest program innet-test-SUITE. They link
# the libraries by name, so that GoogleTest need not be installed until a test is built.

enable_testing()

innet_select(suites "test/[^/]+/[^/]+-test\\.cc")
list(TRANSFORM suites REPLACE "^test/([^/]+)/.*" "\\1")
list(REMOVE_DUPLICATES suites)
foreach(suite IN LISTS suites)
  innet_select(sources "test/${suite}/[^/.][^/]*\\.(cc|h)")
  innet_program(innet-test-${suite} "" ${sources})
  target_link_libraries(innet-test-${suite} PRIVATE innet_test_support gmock gtest_main gtest)
  add_test(NAME ${suite} COMMAND innet-test-${suite} --gtest_brief=1)
  set_tests_properties(${suite} PROPERTIES TIMEOUT 1500)
endforeach()

# Relative to the programs, so that the compiler's cache serves every checkout.
file(RELATIVE_PATH source_from_programs "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" "${INNET_ROOT}")
foreach(target innet_test_support innet-separately)
  target_compile_definitions(${target} PRIVATE INNET_SOURCE_FROM_PROGRAMS="${source_from_programs}")
endforeach()
