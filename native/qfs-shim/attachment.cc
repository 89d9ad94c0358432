#include "qfs-shim/attachment.h"

#include "base/log.h"
#include "base/random.h"
#include "qfs/chunkserver.h"

namespace stripeline::qfs {
namespace {

constexpr Millis kAttachInterval{500};
constexpr Millis kProbePatience{2000};

// The helper serves chunks without a token, so it gets none from a chunkserver that wants one.
Status CheckServesAnyone(const Address& chunkserver) {
  const Result<uint64_t> bytes =
      ChunkBytes({.id = INT64_MAX, .version = 1, .servers = {chunkserver}}, kProbePatience);
  if (bytes.ok() || bytes.error().code == ErrorCode::kNotFound) return {};
  return bytes.error().Within("the chunkserver must serve clients without authentication");
}

}  // namespace

Attachment::Attachment(const RelaySettings& settings) : settings_(settings) {
  tally_.set_origin("plugin");
  tally_.set_instance(FreshRandom());
}

void Attachment::Run() {
  std::string last_trouble;
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    if (const std::optional<Address> chunkserver = chunkserver_) {
      lock.unlock();
      const std::string trouble = AttachOnce(*chunkserver).error().message;
      lock.lock();
      const bool was_attached = std::exchange(session_, nullptr) != nullptr;
      if (stopped_) break;
      if (std::exchange(last_trouble, trouble) != trouble || was_attached) {
        Log(LogLevel::kWarning, "recovery is left to stock: {}", trouble);
      }
    }
    changed_.wait_for(lock, kAttachInterval);
  }
}

Status Attachment::AttachOnce(const Address& chunkserver) {
  // Before the probe, which would otherwise fill the chunkserver's log while the helper is away.
  SL_TRY(LocalChannel::Connect(settings_.socket));
  SL_TRY(CheckServesAnyone(chunkserver));
  SL_ASSIGN(const auto session, HelperSession::Open(settings_, chunkserver, held_, disk_threads_));
  {
    const std::lock_guard lock(mutex_);
    if (stopped_ || !chunkserver_ || chunkserver_->ToString() != chunkserver.ToString()) {
      return MakeError(ErrorCode::kUnavailable, "the chunkserver has left");
    }
    session_ = session;
  }
  Log(LogLevel::kInfo, "attached to the helper as {}", chunkserver.ToString());
  return session->Serve([this] {
    const std::lock_guard lock(mutex_);
    return tally_;
  });
}

void Attachment::Stop() {
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  if (session_) session_->Close();
  changed_.notify_all();
}

uint64_t Attachment::Enter(Address chunkserver) {
  const std::lock_guard lock(mutex_);
  chunkserver_ = std::move(chunkserver);
  if (session_) session_->Close();
  changed_.notify_all();
  return ++last_seat_;
}

void Attachment::Leave(uint64_t seat) {
  const std::lock_guard lock(mutex_);
  if (seat != last_seat_) return;
  chunkserver_.reset();
  if (session_) session_->Close();
}

std::shared_ptr<HelperSession> Attachment::session() const {
  const std::lock_guard lock(mutex_);
  return session_;
}

void Attachment::Count(const std::string& key) {
  const std::lock_guard lock(mutex_);
  ++(*tally_.mutable_counts())[key];
}

}  // namespace stripeline::qfs
