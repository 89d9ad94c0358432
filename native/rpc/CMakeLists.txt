# Apart from wire, so that only those who talk to the coordinator link gRPC.
stripeline_library(stripeline_rpc PUBLIC stripeline_service)

if(BUILD_TESTING)
  add_library(stripeline_visible_queues OBJECT testing/visible_queues.cc)
  if(STRIPELINE_SANITIZE_THREADS)
    target_link_libraries(stripeline_rpc INTERFACE "$<TARGET_OBJECTS:stripeline_visible_queues>")
  endif()
endif()
