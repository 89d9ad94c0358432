// Priorities order work in every queue, and lower goes first. A repair's is the number of further
// losses that its group would survive.
#pragma once

namespace stripeline {

// Background work obeys the racks' caps and gives way to slow disks. The rest cannot wait.
constexpr bool IsBackground(int priority) { return priority > 0; }

}  // namespace stripeline
