set(generated_dir "${CMAKE_BINARY_DIR}/generated")
set(stem "${generated_dir}/coordinator/cluster/stored")
set(stored "${stem}.pb.cc" "${stem}.pb.h")
add_custom_command(OUTPUT ${stored}
  COMMAND protobuf::protoc -I "${PROJECT_SOURCE_DIR}/native" -I "${PROJECT_SOURCE_DIR}"
          --cpp_out "${generated_dir}" "${CMAKE_CURRENT_SOURCE_DIR}/cluster/stored.proto"
  DEPENDS cluster/stored.proto)

stripeline_library(stripeline_coordinator
  PUBLIC stripeline_wire PRIVATE stripeline_rpc PkgConfig::HIREDIS GENERATED ${stored})
stripeline_command(stripeline-coordinator stripeline_coordinator)

stripeline_tests(coordinator_test stripeline_coordinator stripeline_rpc)
if(TARGET coordinator_test)
  add_dependencies(coordinator_test stripeline-coordinator stripeline)
  target_compile_definitions(coordinator_test PRIVATE
    STRIPELINE_COORDINATOR_PATH="$<TARGET_FILE:stripeline-coordinator>"
    STRIPELINE_CLI_PATH="$<TARGET_FILE:stripeline>")
endif()
