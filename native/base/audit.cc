#include "base/audit.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <ctime>
#include <mutex>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"

namespace stripeline {
namespace {

constexpr Millis kRefusalPeriod(10'000);
constexpr size_t kMaxFieldBytes = 1024;

struct Trail {
  std::mutex mutex;
  std::string path;
  TimePoint period_end;
  int refusals = 0;  // Recorded in this period.
  uint64_t omitted = 0;
};

Trail& TheTrail() {
  // Never destroyed: a thread may outlive main.
  static auto* const trail = new Trail;
  return *trail;
}

// Plain ASCII with no quote or equals sign inside, so that no text can pass for a field or a line.
std::string Quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text.substr(0, kMaxFieldBytes)) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < 0x20 || byte >= 0x7f || letter == '"' || letter == '\\' || letter == '=') {
      quoted += fmt::format("\\x{:02x}", byte);
    } else {
      quoted += letter;
    }
  }
  return quoted + (text.size() > kMaxFieldBytes ? "...\"" : "\"");
}

std::string UtcNow() {
  const int64_t millis = UnixMillis();
  const time_t seconds = millis / 1000;
  tm parts{};
  ::gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%T", &parts);
  return fmt::format("{}.{:03}Z", text.data(), millis % 1000);
}

std::string LineOf(const AuditEvent& event) {
  std::string line = fmt::format(
      "audit v=1 time={} who={} role={} from={} action={} arguments={} outcome=", UtcNow(),
      Quoted(event.who), Quoted(event.role), Quoted(event.from), Quoted(event.action),
      Quoted(event.arguments));
  if (event.outcome.ok()) return line + (event.refused ? "refused" : "ok");
  const Error& error = event.outcome.error();
  return line + fmt::format("{} error={} message={}", event.refused ? "refused" : "failed",
                            ErrorName(error.code), Quoted(error.message));
}

bool AdmitRefusal(Trail& trail) {
  if (const TimePoint now = Clock::now(); now >= trail.period_end) {
    trail.period_end = now + kRefusalPeriod;
    trail.refusals = 0;
  }
  if (trail.refusals == kRefusalsPerPeriod) return false;
  ++trail.refusals;
  return true;
}

// One write, so that daemons can share a file.
Status Append(const std::string& path, std::string_view text) {
  SL_ASSIGN(const Fd file, OpenFile(path, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK, 0640));
  if (::write(file.get(), text.data(), text.size()) == std::ssize(text)) return {};
  return ErrnoError(ErrorCode::kDisk, path);
}

}  // namespace

void Audit(const AuditEvent& event) {
  Trail& trail = TheTrail();
  const std::lock_guard lock(trail.mutex);
  if (event.refused && !AdmitRefusal(trail)) {
    ++trail.omitted;
    return;
  }
  std::string line = LineOf(event);
  if (trail.omitted > 0) {
    line += fmt::format(" refusals_omitted={}", std::exchange(trail.omitted, 0));
  }
  line += '\n';
  std::fputs(line.c_str(), stderr);
  if (trail.path.empty()) return;
  if (const Status status = Append(trail.path, line); !status.ok()) {
    Log(LogLevel::kError, "the line above is not in audit_log: {}", status.error().message);
  }
}

Status SetAuditFile(const std::string& path) {
  if (const Status status = path.empty() ? Status() : Append(path, ""); !status.ok()) {
    return status.error().Within("audit_log must be a file that this user can append to");
  }
  Trail& trail = TheTrail();
  const std::lock_guard lock(trail.mutex);
  trail.path = path;
  return {};
}

}  // namespace stripeline
