stripeline_library(stripeline_cli
  PUBLIC stripeline_store stripeline_coding stripeline_rpc stripeline_volume stripeline_fuse
         stripeline_qfs stripeline_reads
         CLI11::CLI11 nlohmann_json::nlohmann_json)
stripeline_command(stripeline stripeline_cli)
stripeline_tests(cli_test stripeline_cli)
if(TARGET cli_test)
  add_dependencies(cli_test stripeline)
  target_compile_definitions(cli_test PRIVATE STRIPELINE_CLI_PATH="$<TARGET_FILE:stripeline>")
endif()
