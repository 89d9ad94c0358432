#pragma once

#include <optional>
#include <string>

#include "coding/stripe.h"
#include "helper/repair/held_ledger.h"

namespace stripeline {

// One repair's view of its group's hold, and the changes that its findings make to it.
// The findings bind the repair even if the ledger is too full to keep them.
class GroupHold {
 public:
  GroupHold(HeldLedger& ledger, std::string name);

  // Takes up what others have recorded since the last call, and returns whether there was any.
  bool Refresh();

  bool held() const { return record_.has_value(); }
  bool names_trusted() const { return held() && !record_->trusted().empty(); }
  std::string reason() const { return held() ? record_->reason() : ""; }
  bool MayUse(int index) const;
  // The parties to an open dispute that are not among `heard`. A dissenter's absence settles
  // nothing.
  Indices AbsentParties(const Indices& heard) const;

  // Holds the group with no block trusted. Only all of `parties` together can lift the doubt.
  void Doubt(const std::string& reason, const Indices& parties);
  void NameWrong(const std::string& reason, const Indices& trusted, const Indices& wrong);
  // `rebuilt` were installed from `agreeing`. That ends a hold that was only a doubt.
  void NoteRebuilt(const Indices& agreeing, const Indices& rebuilt);

 private:
  wire::HeldGroup& Edit(const std::string& reason);
  void Record();

  HeldLedger& ledger_;
  const std::string name_;
  std::optional<wire::HeldGroup> record_;
  std::string last_seen_;  // The ledger's record, serialized.
};

}  // namespace stripeline
