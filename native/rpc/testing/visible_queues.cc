// Shows ThreadSanitizer that an operation starts before a completion queue returns its tag. gRPC is
// built without the sanitizer, which cannot see that order. These stand in front of its functions.
#include <dlfcn.h>
#include <grpc/grpc.h>

#include <array>
#include <atomic>
#include <functional>

namespace {

std::atomic<unsigned>& ClockOf(void* tag) {
  static std::array<std::atomic<unsigned>, 4093> clocks;
  return clocks[std::hash<void*>{}(tag) % clocks.size()];
}

template <typename Function>
Function* Original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops, size_t nops, void* tag,
                                      void* reserved) {
  static const auto kOriginal = Original<decltype(grpc_call_start_batch)>(__func__);
  ++ClockOf(tag);
  return kOriginal(call, ops, nops, tag, reserved);
}

grpc_call_error grpc_server_request_call(grpc_server* server, grpc_call** call,
                                         grpc_call_details* details,
                                         grpc_metadata_array* request_metadata,
                                         grpc_completion_queue* cq_bound_to_call,
                                         grpc_completion_queue* cq_for_notification,
                                         void* tag_new) {
  static const auto kOriginal = Original<decltype(grpc_server_request_call)>(__func__);
  ++ClockOf(tag_new);
  return kOriginal(server, call, details, request_metadata, cq_bound_to_call, cq_for_notification,
                   tag_new);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* cq, gpr_timespec deadline,
                                      void* reserved) {
  static const auto kOriginal = Original<decltype(grpc_completion_queue_next)>(__func__);
  const grpc_event event = kOriginal(cq, deadline, reserved);
  if (event.type == GRPC_OP_COMPLETE) ++ClockOf(event.tag);
  return event;
}
