#pragma once

#include <map>
#include <string>

namespace stripeline::coordinator {

// The coordinator's state, or changes to it, as stored. An empty value removes its record.
struct Records {
  using Table = std::map<std::string, std::string>;

  Table helpers;         // StoredHelper messages, by helper name.
  Table held;            // HeldGroup messages, by group name.
  Table retired_counts;  // Decimal numbers, by counter key.
  Table controls;        // One ControlList message, under "all".
  bool whole = false;    // Whatever is not listed is gone.

  bool empty() const {
    return helpers.empty() && held.empty() && retired_counts.empty() && controls.empty();
  }
};

}  // namespace stripeline::coordinator
