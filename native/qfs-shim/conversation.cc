#include "qfs-shim/conversation.h"

#include <algorithm>

#include "base/log.h"

namespace stripeline::qfs {
namespace {

constexpr Millis kFirstPause{1000};
constexpr Millis kLongestPause{32'000};
constexpr size_t kMaxPausedChunks = 100'000;

}  // namespace

Conversation::~Conversation() {
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [chunk, recovery] : recoveries_) recovery->OnLinkEnded();
  }
  if (seat_) attachment_.Leave(*seat_);
  threads_.Join();
}

bool Conversation::FromChunkserver(const Message& message) {
  const std::lock_guard lock(mutex_);
  if (message.name() == "HELLO") hello_ = message;
  if (message.name() != "OK") return true;
  return std::ranges::all_of(recoveries_,
                             [&](const auto& entry) { return entry.second->Screen(message); });
}

bool Conversation::FromMetaserver(const Message& message) {
  if (message.name() == "OK") NoteWelcome(message);
  std::optional<Order> order = Order::Read(message);
  if (!order || link_->is_opaque()) return true;
  if (settings_.relay_clients && order->client_port != settings_.client_port) {
    Log(LogLevel::kError,
        "stock recovery cannot reach the metaserver; set metaserver_client_port to {}",
        order->client_port);
  }
  // Unexamined, it may not go to stock: its group may be held, or half written.
  if (const Status started = Start(*std::move(order)); !started.ok()) {
    Log(LogLevel::kWarning, "a recovery must wait: {}", started.error().message);
    link_->Inject(Link::Side::kMetaserver, AskToOrderAgain(message));
  }
  return false;
}

void Conversation::NoteWelcome(const Message& reply) {
  const std::lock_guard lock(mutex_);
  if (!hello_ || hello_->Number(kSequence) != reply.Number(kSequence)) return;
  const Key name{"Chunk-server-name", "SN"};
  const std::string host(reply.Text(name).value_or(hello_->Text(name).value_or("")));
  const int64_t port = hello_->Number({"Chunk-server-port", "SP"}).value_or(0);
  hello_.reset();
  if (reply.Number(kStatus) != 0 || host.empty() || port <= 0 || port > UINT16_MAX) return;
  seat_ = attachment_.Enter({host, static_cast<uint16_t>(port)});
}

Status Conversation::Start(Order order) {
  const int64_t chunk = order.chunk;
  SL_ASSIGN(std::shared_ptr<Waker> waker, Waker::Make());
  const std::lock_guard lock(mutex_);
  if (recoveries_.contains(chunk))
    return MakeError(ErrorCode::kBusy, "chunk {} is being recovered", chunk);
  const auto recovery =
      std::make_shared<Recovery>(std::move(order), link_, settings_, attachment_, std::move(waker));
  SL_TRY(threads_.Start([this, recovery, chunk] { Conduct(chunk, *recovery); }));
  recoveries_[chunk] = recovery;
  return {};
}

void Conversation::Conduct(int64_t chunk, Recovery& recovery) {
  const std::optional<Recovery::Conclusion> last = recovery.Run();
  std::unique_lock lock(mutex_);
  // The metaserver orders a postponed chunk again as soon as it hears.
  if (last && last->to == Link::Side::kMetaserver) {
    if (pauses_.size() >= kMaxPausedChunks) pauses_.clear();
    const Millis pause = pauses_[chunk] =
        std::clamp(2 * pauses_[chunk], kFirstPause, kLongestPause);
    lock.unlock();
    recovery.Linger(pause);
    lock.lock();
  } else {
    pauses_.erase(chunk);
  }
  recoveries_.erase(chunk);
  lock.unlock();
  if (last) link_->Inject(last->to, last->message);
}

}  // namespace stripeline::qfs
