#include "cli/outcomes.h"

#include "base/clock.h"

namespace stripeline::cli {
namespace {

// Takes the first word, and its dot, off `key`.
std::string_view TakeWord(std::string_view& key) {
  const std::string_view word = key.substr(0, key.find('.'));
  key.remove_prefix(std::min(key.size(), word.size() + 1));
  return word;
}

}  // namespace

Outcomes OutcomesOf(const wire::StatusReply& status, std::string_view work) {
  Outcomes outcomes;
  for (const auto& [key, count] : status.counts()) {
    std::string_view rest = key;
    if (count == 0 || TakeWord(rest) != work) continue;
    const std::string_view outcome = TakeWord(rest);
    if (outcome == "pipelined") {
      outcomes.pipelined += count;
    } else if (outcome == "no_spare") {
      outcomes.no_spare += count;
    } else if (outcome == "fell_back" || outcome == "failed") {
      Outcomes::ByReason& group = outcome == "failed" ? outcomes.failed : outcomes.fell_back;
      group.total += count;
      group.reasons[std::string(rest.empty() ? "other" : rest)] += count;
    }
  }
  return outcomes;
}

std::optional<int64_t> CertificateDaysLeft(const wire::HelperInfo& helper) {
  if (helper.certificate_expiry_unix_ms() <= 0) return std::nullopt;
  const Millis left(helper.certificate_expiry_unix_ms() - UnixMillis());
  return std::chrono::floor<std::chrono::days>(left).count();
}

bool CertificateExpiresSoon(const wire::HelperInfo& helper) {
  const std::optional<int64_t> days = CertificateDaysLeft(helper);
  return days && *days < kCertificateWarningDays;
}

uint64_t BlocksNeeded(const wire::Recovery& recovery) {
  return recovery.backlog().waiting() + recovery.backlog().ordered();
}

std::optional<double> SecondsLeft(const wire::Recovery& recovery) {
  if (recovery.state() != wire::Recovery::STATE_CURRENT) return std::nullopt;
  if (BlocksNeeded(recovery) == 0) return 0;
  if (recovery.blocks_per_second() <= 0) return std::nullopt;
  return static_cast<double>(BlocksNeeded(recovery)) / recovery.blocks_per_second();
}

}  // namespace stripeline::cli
