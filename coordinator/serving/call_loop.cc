#include "coordinator/serving/call_loop.h"

#include <algorithm>

#include "rpc/statuses.h"

namespace stripeline::coordinator {
namespace {

constexpr unsigned kLeastLoopThreads = 2;
constexpr unsigned kMostLoopThreads = 4;  // More would only queue for the planner.

}  // namespace

// It is the tag of its one pending operation, so one thread at a time has it.
class CallLoop::Call {
 public:
  explicit Call(CallLoop& loop) : loop_(loop) {}

  void Await() {
    loop_.service_.RequestCall(&context_, &stream_, loop_.queue_.get(), loop_.queue_.get(), this);
  }

  void Proceed(bool succeeded) {
    if (stage_ == Stage::kReading) return Dispatch(succeeded);
    if (stage_ == Stage::kFinishing || !succeeded) return loop_.Forget(this);
    loop_.AwaitCall();
    admission_ = loop_.admit_(context_);
    if (!admission_.reads) return Answer(/*has_request=*/false);
    stage_ = Stage::kReading;
    stream_.Read(&request_, this);
  }

 private:
  enum class Stage { kAwaited, kReading, kFinishing };

  void Dispatch(bool has_request) {
    if (!admission_.is_slow) return Answer(has_request);
    if (loop_.slow_threads_.Start([this, has_request] { Answer(has_request); }).ok()) return;
    const Error busy{ErrorCode::kBusy, "too many commands are being served; try again"};
    stage_ = Stage::kFinishing;
    stream_.Finish(rpc::StatusOf(busy, context_), this);
  }

  void Answer(bool has_request) {
    grpc::ByteBuffer reply;
    const grpc::Status status = admission_.answer(has_request ? &request_ : nullptr, reply);
    stage_ = Stage::kFinishing;
    status.ok() ? stream_.WriteAndFinish(reply, {}, status, this) : stream_.Finish(status, this);
  }

  CallLoop& loop_;
  Stage stage_ = Stage::kAwaited;
  grpc::GenericServerContext context_;
  grpc::GenericServerAsyncReaderWriter stream_{&context_};
  grpc::ByteBuffer request_;
  Admission admission_;
};

CallLoop::CallLoop(grpc::ServerBuilder& builder, size_t max_slow_calls, Admit admit)
    : admit_(std::move(admit)),
      queue_(builder.AddCompletionQueue()),
      slow_threads_(max_slow_calls) {
  builder.RegisterAsyncGenericService(&service_);
}

Status CallLoop::Start() {
  const unsigned count =
      std::clamp(std::thread::hardware_concurrency(), kLeastLoopThreads, kMostLoopThreads);
  while (threads_.size() < count) {
    SL_ASSIGN(std::thread thread, StartThread([this] {
                void* tag = nullptr;
                for (bool succeeded = false; queue_->Next(&tag, &succeeded);) {
                  static_cast<Call*>(tag)->Proceed(succeeded);
                }
              }));
    threads_.push_back(std::move(thread));
    AwaitCall();
  }
  return {};
}

// Nothing may start on a queue that has shut down.
void CallLoop::Stop() {
  {
    std::unique_lock lock(mutex_);
    emptied_.wait(lock, [this] { return calls_ == 0; });
  }
  slow_threads_.Join();
  queue_->Shutdown();
  for (std::thread& thread : threads_) thread.join();
}

void CallLoop::AwaitCall() {
  {
    const std::lock_guard lock(mutex_);
    ++calls_;
  }
  (new Call(*this))->Await();
}

void CallLoop::Forget(Call* call) {
  delete call;
  const std::lock_guard lock(mutex_);
  if (--calls_ == 0) emptied_.notify_all();
}

}  // namespace stripeline::coordinator
