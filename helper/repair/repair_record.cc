#include "helper/repair/repair_record.h"

#include "base/text.h"
#include "helper/driver/hop_samples.h"
#include "plan/repair.h"
#include "wire/enum_word.h"

namespace stripeline {
namespace {

constexpr size_t kMaxRecordedTextBytes = 400;
constexpr int kMaxSetbacks = 8;

}  // namespace

void NoteEnd(const wire::RepairTask& task, double seconds, wire::RepairRecord& record) {
  const wire::Group& group = task.group();
  record.set_group(Group::NameOf(Clipped(group.pool(), kMaxRecordedTextBytes), group.id()));
  record.set_group_id(group.id());
  const Result<Code> code = Code::Parse(group.code());
  record.set_units(code.ok() && group.members().empty() ? code->units() : 1);
  for (const wire::Target& target : task.targets()) record.add_indices(target.index());
  record.set_ended_unix_ms(UnixMillis());
  record.set_seconds(seconds);
}

void NoteAttempt(const ExecutionReport& report, wire::RepairRecord& record) {
  record.set_moving_seconds(report.seconds);
  *record.mutable_holdup() = FindHoldup(report.transfers, report.activities);
}

void NoteSetback(std::string_view trouble, wire::RepairRecord& record) {
  record.clear_moving_seconds();
  record.clear_holdup();
  if (trouble.empty() || record.setbacks_size() == kMaxSetbacks) return;
  record.add_setbacks(std::string(Clipped(trouble, kMaxRecordedTextBytes)));
}

void NoteResult(const wire::RepairResult& result, bool has_fallback, wire::RepairRecord& record) {
  const bool falls_back = has_fallback && result.outcome() == wire::RepairResult::OUTCOME_FAILED;
  record.set_outcome(falls_back ? "fell_back"
                                : EnumWord(wire::RepairResult::Outcome_Name(result.outcome())));
  record.set_reason(result.reason());
  record.set_detail(std::string(Clipped(result.detail(), kMaxRecordedTextBytes)));
}

}  // namespace stripeline
