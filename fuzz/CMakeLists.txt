if(NOT STRIPELINE_FUZZ)
  stripeline_library(stripeline_fuzz
    PUBLIC stripeline_cli stripeline_coordinator stripeline_helper stripeline_relay
    PRIVATE OpenSSL::Crypto)
  target_compile_options(stripeline_fuzz PRIVATE -O0)
  stripeline_tests(fuzz_test stripeline_fuzz)
  if(TARGET fuzz_test)
    target_compile_definitions(fuzz_test PRIVATE
      STRIPELINE_KEPT_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/kept")
  endif()
  return()
endif()

set(libraries stripeline_relay stripeline_volume stripeline_volumes OpenSSL::Crypto
  nlohmann_json::nlohmann_json)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "_test\\.cc$")
add_executable(stripeline-fuzz ${sources})
# Coverage of the checks and the mutator would only distract it.
target_compile_options(stripeline-fuzz PRIVATE -O0 -fno-sanitize=fuzzer-no-link)
target_link_options(stripeline-fuzz PRIVATE -fsanitize=fuzzer)
target_link_libraries(stripeline-fuzz PRIVATE ${libraries})

# fuzz_parts_of(FOLDER files...)
# The programs' whole libraries would double the build, so it takes only their parsers' files.
function(fuzz_parts_of folder)
  cmake_path(GET folder FILENAME name)
  list(TRANSFORM ARGN PREPEND "${PROJECT_SOURCE_DIR}/${folder}/")
  add_library(fuzzed_${name} OBJECT ${ARGN})
  target_link_libraries(fuzzed_${name} PRIVATE ${libraries})
  target_link_libraries(stripeline-fuzz PRIVATE fuzzed_${name})
endfunction()

fuzz_parts_of(native/cli common/block_words.cc objects/layout.cc plan/plan_file.cc qfs/location.cc
  qfs/strides.cc rebuild/input_block.cc)
fuzz_parts_of(helper archive/encode_request.cc control/switchboard.cc engine/bandwidth.cc faults.cc
  helper_settings.cc identity.cc objects/object_shelf.cc read/read_request.cc repair/held_ledger.cc
  state_file.cc)
fuzz_parts_of(coordinator cluster/cluster.cc cluster/held_list.cc cluster/ledger.cc
  cluster/registry.cc links/link_settings.cc page/page_server.cc redis/redis_endpoint.cc settings.cc)

set(stored coordinator/cluster/stored)
add_custom_command(OUTPUT ${stored}.pb.cc ${stored}.pb.h
  COMMAND protobuf::protoc -I "${PROJECT_SOURCE_DIR}/native" -I "${PROJECT_SOURCE_DIR}"
          --cpp_out . "${PROJECT_SOURCE_DIR}/${stored}.proto"
  DEPENDS "${PROJECT_SOURCE_DIR}/${stored}.proto")
target_sources(fuzzed_coordinator PRIVATE ${stored}.pb.cc)
target_include_directories(fuzzed_coordinator SYSTEM BEFORE PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
