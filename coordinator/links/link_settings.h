#pragma once

#include <algorithm>

#include "base/settings.h"
#include "coordinator/links/link_map.h"
#include "wire/tls/tls.h"

namespace stripeline::coordinator {

struct LinkSettings {
  static constexpr Millis kDefaultProbeInterval = std::chrono::minutes(15);

  static LinkSettings Read(SettingsFile& file);

  // How long a measurement counts.
  Millis lifetime() const { return 3 * std::max(probe_interval, kDefaultProbeInterval); }

  Millis probe_interval{0};  // 0 for no probes.
  LinkMap fixed;             // Set by hand.
  TlsPtr tls;                // For ordering probes.
};

}  // namespace stripeline::coordinator
