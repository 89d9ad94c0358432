#pragma once

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/server_builder.h>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "base/thread_group.h"

namespace stripeline::coordinator {

// Serves gRPC's unary calls on a few threads that never wait for a caller. A thread for each call
// would double the cost of a heartbeat.
class CallLoop {
 public:
  struct Admission {
    bool reads = false;    // Whether to take in the request at all.
    bool is_slow = false;  // It is then answered on a thread of its own, or refused as busy.
    // `request` is null if it was not read, or could not be.
    std::function<grpc::Status(grpc::ByteBuffer* request, grpc::ByteBuffer& reply)> answer;
  };
  // Gets each call before its request. The context lasts until the answer.
  using Admit = std::function<Admission(grpc::GenericServerContext& context)>;

  CallLoop(grpc::ServerBuilder& builder, size_t max_slow_calls, Admit admit);

  // Once the builder's server has started.
  Status Start();
  // Once that server has shut down, and before it is destroyed.
  void Stop();

 private:
  class Call;

  void AwaitCall();
  void Forget(Call* call);

  const Admit admit_;
  grpc::AsyncGenericService service_;
  const std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  ThreadGroup slow_threads_;
  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable emptied_;
  size_t calls_ = 0;
};

}  // namespace stripeline::coordinator
