stripeline_library(stripeline_volume PUBLIC stripeline_update stripeline_async stripeline_wire)
stripeline_tests(volume_test stripeline_volume ${JERASURE})
if(TARGET volume_test)
  target_include_directories(volume_test SYSTEM PRIVATE "${JERASURE_INCLUDE_DIR}")
  # The model test spends its time in these.
  file(GLOB simulation CONFIGURE_DEPENDS testing/*.cc)
  set_source_files_properties(${simulation} PROPERTIES COMPILE_OPTIONS -O1)
endif()
