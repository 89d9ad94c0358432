#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/metrics.h"
#include "base/wait.h"

namespace stripeline {

// Limits how many plans hold buffers on this node. Safe on any thread.
class Slots {
 public:
  // A place in the queue, and then a slot. Destroying it gives up either.
  class Ticket {
   public:
    Ticket(Slots& slots, int priority, std::shared_ptr<Waker> waker);
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket();

    bool granted() const;

   private:
    friend class Slots;

    Slots& slots_;
    std::shared_ptr<Waker> waker_;  // Woken when it is granted, unless that is at once.
    std::multimap<int, Ticket*>::iterator place_;
    bool granted_ = false;
  };

  // `use` labels the metrics.
  Slots(size_t count, Metrics& metrics, const std::string& use);

  size_t count() const { return count_; }
  size_t in_use() const;

 private:
  void GrantFreeSlots();

  const size_t count_;
  Metrics& metrics_;
  const Metrics::Labels labels_;
  mutable std::mutex mutex_;
  std::multimap<int, Ticket*> queue_;  // By priority, and then in order of arrival.
  size_t in_use_ = 0;
  size_t peak_ = 0;
};

}  // namespace stripeline
