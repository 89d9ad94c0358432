# scripts/fuzz sets this together with STRIPELINE_SANITIZE.
option(STRIPELINE_FUZZ "Build the programs of fuzz/ with libFuzzer, which needs clang" OFF)
if(STRIPELINE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  # AddressSanitizer misses an index that is past a container's size but within its capacity.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
endif()
