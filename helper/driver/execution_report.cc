#include "helper/driver/execution_report.h"

#include <algorithm>

namespace stripeline {

std::optional<Mishap> ExecutionReport::Add(const Participant& participant) {
  const auto breach = [&participant](std::string_view what) {
    return Mishap{MakeError(ErrorCode::kProtocol, "{} {}", participant.address(), what),
                  participant.node()};
  };
  const std::optional<wire::Finished>& finished = participant.finished();
  if (!finished) {
    Mishap mishap = participant.mishap().value_or(breach("answered out of turn"));
    if (!participant.optional()) return mishap;
    dropped.push_back(std::move(mishap));
    return std::nullopt;
  }
  for (const auto& [label, bytes] : finished->digests()) {
    Digest digest{};
    if (bytes.size() != digest.size()) return breach("sent a malformed digest");
    std::copy(bytes.begin(), bytes.end(), digest.begin());
    AddMultiple(digests[label], 1, digest);
  }
  for (const wire::Failure& failure : finished->dropped()) {
    dropped.push_back(participant.ToMishap(failure));
  }
  for (const auto& [receiver, bytes] : finished->sent_bytes()) {
    if (bytes > 0) transfers.push_back({participant.node(), receiver, bytes});
  }
  staged_bytes += finished->staged_bytes();
  compute_nanos += finished->compute_nanos();
  read_nanos = std::max(read_nanos, finished->read_nanos());
  write_nanos = std::max(write_nanos, finished->write_nanos());
  return std::nullopt;
}

Activities ActivitiesOf(const std::list<Participant>& participants) {
  using Role = NodeActivity::Role;
  Activities activities;
  for (const Participant& each : participants) {
    const std::optional<wire::Finished>& finished = each.finished();
    const bool failed = finished ? !finished->dropped().empty() : each.mishap().has_value();
    if (each.optional() && failed) continue;
    const Role role = each.optional() ? Role::kSpare : Role::kSource;
    activities[each.node()] = {each.may_have_staged() ? Role::kTarget : role, finished.has_value(),
                               finished ? finished->activity() : each.progress().activity()};
  }
  return activities;
}

}  // namespace stripeline
