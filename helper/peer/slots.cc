#include "helper/peer/slots.h"

namespace stripeline {
namespace {

constexpr Metrics::Series kInUse = {"stripeline_slots_in_use", "Plans admitted on this node."};
constexpr Metrics::Series kPeak = {"stripeline_slots_peak", "The most plans admitted at once."};
constexpr Metrics::Series kWaiting = {"stripeline_slots_waiting", "Plans waiting for a slot."};

}  // namespace

Slots::Ticket::Ticket(Slots& slots, int priority, std::shared_ptr<Waker> waker) : slots_(slots) {
  const std::lock_guard lock(slots_.mutex_);
  place_ = slots_.queue_.emplace(priority, this);
  slots_.GrantFreeSlots();
  waker_ = std::move(waker);
}

Slots::Ticket::~Ticket() {
  const std::lock_guard lock(slots_.mutex_);
  if (granted_) {
    --slots_.in_use_;
  } else {
    slots_.queue_.erase(place_);
  }
  slots_.GrantFreeSlots();
}

bool Slots::Ticket::granted() const {
  const std::lock_guard lock(slots_.mutex_);
  return granted_;
}

Slots::Slots(size_t count, Metrics& metrics, const std::string& use)
    : count_(count), metrics_(metrics), labels_{{"use", use}} {
  GrantFreeSlots();
}

size_t Slots::in_use() const {
  const std::lock_guard lock(mutex_);
  return in_use_;
}

void Slots::GrantFreeSlots() {
  for (; in_use_ < count_ && !queue_.empty(); ++in_use_) {
    Ticket& ticket = *queue_.extract(queue_.begin()).mapped();
    ticket.granted_ = true;
    if (ticket.waker_) ticket.waker_->Wake();
  }
  peak_ = std::max(peak_, in_use_);
  metrics_.Set(kInUse, static_cast<double>(in_use_), labels_);
  metrics_.Set(kPeak, static_cast<double>(peak_), labels_);
  metrics_.Set(kWaiting, static_cast<double>(queue_.size()), labels_);
}

}  // namespace stripeline
