// Priorities order work in every queue, and lower goes first. A repair's is the number of further
// losses that its group would survive.
#pragma once

#include <algorithm>

namespace stripeline {

// A client is waiting, so its reads go before every repair.
inline constexpr int kClientPriority = -100;
inline constexpr int kArchivePriority = 1000;

// Background work obeys the racks' caps and gives way to slow disks. The rest cannot wait.
constexpr bool IsBackground(int priority) { return priority > 0; }

// For a group of which `more_losses` further blocks turn out to be unreadable.
inline int AfterLosses(int priority, size_t more_losses) {
  return priority <= 0 ? priority : std::max(0, priority - static_cast<int>(more_losses));
}

}  // namespace stripeline
