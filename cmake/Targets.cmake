# A folder is one target. Its *_test.cc files and testing/ make its test program, main.cc its
# command, and every other .cc file its library.

# stripeline_library(NAME [PUBLIC libs...] [PRIVATE libs...] [GENERATED files...])
function(stripeline_library name)
  cmake_parse_arguments(ARG "" "" "PUBLIC;PRIVATE;GENERATED" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "(_test|/main|/testing/[^/]+)\\.cc$")
  add_library(${name} STATIC ${sources} ${ARG_GENERATED})
  set_source_files_properties(${ARG_GENERATED} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}/native" "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# stripeline_command(NAME libs...)
function(stripeline_command name)
  add_executable(${name} main.cc)
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

# stripeline_tests(NAME libs...)
function(stripeline_tests name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cc testing/*.cc)
  if(NOT BUILD_TESTING OR NOT sources)
    return()
  endif()
  add_executable(${name} ${sources})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/tests")
  # Tests compile in half the time without optimisation, and the libraries do their heavy work.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900)
endfunction()
