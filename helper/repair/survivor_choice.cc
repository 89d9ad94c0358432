#include "helper/repair/survivor_choice.h"

#include <algorithm>
#include <vector>

namespace stripeline {

int SurvivorChoice::BeginAttempt(const Code& code) {
  asks_everyone_ |= hold_.held();
  const int max_spares = asks_everyone_ ? code.most_spares() : host_.settings.max_spares;
  left_some_out_ = max_spares < code.most_spares();
  return max_spares;
}

wire::RepairTask SurvivorChoice::Offer(const wire::RepairTask& message, const RepairTask& task,
                                       uint32_t mismatches) {
  wire::RepairTask offer = message;
  auto& survivors = *offer.mutable_survivors();
  survivors.Clear();
  std::vector<Holder> prompt;
  std::vector<wire::Holder> lately_silent;
  for (wire::Holder holder : message.survivors()) {
    const int index = static_cast<int>(holder.index());
    const std::string& node = holder.node().id();
    if (exclusions_.HasFailed(node, task.group.Block(index).id) || !hold_.MayUse(index)) continue;
    if (StockCanDoIt() && exclusions_.IsSwitchedOff(node)) {
      left_some_out_ = true;
      continue;
    }
    const bool silent = host_.silent_nodes.Contains(node);
    if (silent || stragglers_.Contains(node)) holder.set_last_resort(true);
    if (silent) {
      lately_silent.push_back(holder);
    } else {
      prompt.push_back({index, node});
      *survivors.Add() = holder;
    }
  }
  std::stable_partition(survivors.begin(), survivors.end(),
                        [](const wire::Holder& holder) { return !holder.last_resort(); });
  if (asks_everyone_ || !LeaveASpare(prompt, task)) {
    survivors.Add(lately_silent.begin(), lately_silent.end());
  } else {
    left_some_out_ |= !lately_silent.empty();
  }
  // Nothing names the node that spoils a result, so each retry leaves out different ones.
  if (!survivors.empty()) {
    const auto turn = mismatches * task.group.stripe.code().parity_units();
    std::rotate(survivors.begin(), survivors.begin() + turn % survivors.size(), survivors.end());
  }
  return offer;
}

void SurvivorChoice::Avoid(const Mishap& mishap) {
  exclusions_.Add(mishap);
  const ErrorCode code = mishap.error.code;
  left_some_out_ |= code == ErrorCode::kSwitchedOff;
  if (code == ErrorCode::kTimedOut && !mishap.block) host_.silent_nodes.Add(mishap.node);
}

}  // namespace stripeline
