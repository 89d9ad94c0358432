// The record of who did what, and of who was turned away. Safe on any thread.
#pragma once

#include <string>

#include "base/result.h"

namespace stripeline {

// Any field may hold any bytes, and is cut to 1 KiB. An empty one is unknown.
struct AuditEvent {
  std::string who;  // The name in a certificate.
  std::string role;
  std::string from;  // "host:port".
  std::string action;
  std::string arguments;
  Status outcome;
  // Turned away for who they are. Strangers can cause these at will, so only kRefusalsPerPeriod are
  // recorded in 10 s, and the next line counts the rest.
  bool refused = false;
};

inline constexpr int kRefusalsPerPeriod = 100;

// Writes one line to the log, whatever its level, and to the audit file if there is one.
void Audit(const AuditEvent& event);

// Fails if `path` cannot be appended to; "" is none. It is opened anew for each line, so it can be
// rotated at any time. RunDaemon calls this with the `audit_log` setting.
Status SetAuditFile(const std::string& path);

}  // namespace stripeline
