#include "cli/objects/repair.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/random.h"
#include "cli/common/output.h"
#include "cli/common/parallel.h"
#include "cli/objects/get.h"
#include "cli/objects/spread.h"

namespace stripeline::cli {
namespace {

constexpr Millis kRepairDeadline = std::chrono::minutes(4);
constexpr int kMaxTries = 3;

template <typename Place>
void Describe(int index, const HelperLink& helper, Place& place) {
  place.set_index(index);
  place.mutable_node()->set_id(helper.name());
  place.mutable_node()->set_rack(helper.rack());
  place.mutable_node()->set_helper_address(helper.address());
}

class GroupRepair {
 public:
  GroupRepair(const ObjectGroup& group, Helpers helpers, const std::string& scheme,
              RepairReport& report)
      : group_(group),
        stripe_(group.stripe()),
        scheme_(scheme),
        report_(report),
        free_(std::move(helpers)) {}

  // Rebuilds all that can be, and then says why the rest cannot.
  Status Run(Catalogue::Copies& copies) {
    Assign(Survey(copies));
    DropBroken(free_);
    Indices lost = Lost();
    std::erase_if(lost, [this](int index) { return !stripe_.Decoder(Sound(), {index}).ok(); });
    const size_t homeless = lost.size() - std::min(lost.size(), free_.size());
    lost.resize(lost.size() - homeless);

    // A block that its local group can rebuild goes alone, so that the other group stays out of it.
    Indices together;
    for (const int index : lost) {
      const bool local =
          std::ssize(*stripe_.ChooseSources(Sound(), {index})) < stripe_.stored_data_units();
      if (local) {
        SL_TRY(Rebuild({index}));
      } else {
        together.push_back(index);
      }
    }
    if (!together.empty()) SL_TRY(Rebuild(together));
    DiscardReplaced();

    if (Lost().size() > homeless) return TooManyLosses(group_, Sound());
    SL_TRY(SeparateCrowded());
    Indices unplaced = Lost();
    unplaced.insert(unplaced.end(), crowded_.begin(), crowded_.end());
    if (unplaced.empty()) return {};
    return MakeError(ErrorCode::kUnavailable,
                     "no live helper is free to take block {} of group {}, since each block of a "
                     "group needs a helper of its own; start {} more",
                     fmt::join(unplaced, ", "), group_.number(), unplaced.size());
  }

 private:
  Status Check(HelperLink& helper, int index, bool discard_if_corrupt) const {
    wire::ObjectCall call;
    *call.mutable_check()->mutable_block() = group_.Block(index);
    call.mutable_check()->set_crc32c(group_.Checksum(index));
    call.mutable_check()->set_discard_if_corrupt(discard_if_corrupt);
    SL_TRY(helper.Call(call));
    return {};
  }

  // Returns the holders of sound copies, by block index.
  std::map<int, Helpers> Survey(Catalogue::Copies& copies) {
    std::vector<std::pair<int, Helper>> found;
    for (const int index : group_.Stored()) {
      Helpers& holders = copies[group_.BlockId(index)];
      DropBroken(holders);
      for (const Helper& holder : holders) found.emplace_back(index, holder);
    }
    const std::vector<Status> outcomes = InParallel(found.size(), [&](size_t i) {
      return Check(*found[i].second, found[i].first, /*discard_if_corrupt=*/false);
    });
    report_.checked_blocks += found.size();
    std::map<int, Helpers> sound;
    for (size_t i = 0; i < found.size(); ++i) {
      const auto& [index, holder] = found[i];
      if (outcomes[i].ok()) {
        sound[index].push_back(holder);
        continue;
      }
      const Error& error = outcomes[i].error();
      Warn(fmt::format("block {} of group {}: {}", index, group_.number(), error.message));
      if (error.code == ErrorCode::kCorrupt || error.code == ErrorCode::kNotFound) {
        corrupt_.emplace(index, holder);
      } else {
        std::erase(free_, holder);
      }
    }
    return sound;
  }

  // A helper counts for one block at most. One that has only second copies is still free.
  void Assign(const std::map<int, Helpers>& holders) {
    sound_ = MatchToDistinctHelpers(holders);
    for (const auto& [index, holder] : sound_) std::erase(free_, holder);
    for (const auto& [index, helpers] : holders) {
      if (sound_.try_emplace(index, helpers.front()).second) crowded_.push_back(index);
    }
  }

  // Rebuilds crowded blocks on free helpers, while there are any. Their old copies stay.
  Status SeparateCrowded() {
    while (!crowded_.empty() && !free_.empty()) {
      sound_.erase(crowded_.back());
      SL_TRY(Rebuild({crowded_.back()}));
      crowded_.pop_back();
    }
    return {};
  }

  Indices Sound() const {
    Indices sound;
    for (const auto& [index, holder] : sound_) sound.push_back(index);
    return sound;
  }

  Indices Lost() const {
    Indices lost = group_.Stored();
    std::erase_if(lost, [this](int index) { return sound_.contains(index); });
    return lost;
  }

  Places ChooseTargets(const Indices& lost) {
    Helpers holders;
    for (const auto& [index, holder] : sound_) holders.push_back(holder);
    const uint64_t seed = FreshRandom();
    Places targets;
    for (const int index : lost) {
      holders.push_back(targets[index] = TakeFromEmptiestRack(free_, holders, seed));
    }
    return targets;
  }

  // A corrupt copy may still be mostly right, so it stays until its block has a sound one.
  void DiscardReplaced() const {
    for (const auto& [index, holder] : corrupt_) {
      if (!sound_.contains(index)) continue;
      const Status discarded = Check(*holder, index, /*discard_if_corrupt=*/true);
      if (!discarded.ok()) Warn(discarded.error().message);
    }
  }

  Result<wire::RepairResult> Order(const Places& targets) const {
    wire::ObjectCall call;
    wire::RepairRequest& request = *call.mutable_repair();
    request.set_scheme(scheme_);
    request.set_deadline_ms(kRepairDeadline.count());
    wire::RepairTask& task = *request.mutable_task();
    *task.mutable_group() = group_.Encode();
    for (const auto& [index, holder] : sound_) Describe(index, *holder, *task.add_survivors());
    for (const auto& [index, target] : targets) Describe(index, *target, *task.add_targets());

    HelperLink& driver = *targets.begin()->second;
    SL_ASSIGN(const wire::ObjectReply reply, driver.Call(std::move(call)));
    if (reply.repair().outcome() == wire::RepairResult::OUTCOME_REBUILT) return reply.repair();
    return MakeError(ErrorCode::kUnavailable, "{}: {}", driver.name(), reply.repair().detail());
  }

  // The repair service plans around failing sources, but cannot choose other targets.
  Status Rebuild(Indices lost) {
    for (int tries = 1;; ++tries) {
      const Status rebuilt = free_.size() < lost.size()
                                 ? MakeError(ErrorCode::kUnavailable, "no free helper is left")
                                 : RebuildOn(ChooseTargets(lost));
      if (rebuilt.ok()) return {};
      std::erase_if(lost, [this](int index) { return sound_.contains(index); });
      const std::string trouble =
          fmt::format("block {} of group {} was not rebuilt ({})", fmt::join(lost, ", "),
                      group_.number(), rebuilt.error().message);
      if (tries == kMaxTries || free_.size() < lost.size()) {
        return Error{rebuilt.error().code, trouble + "; see to that, and repair again"};
      }
      Warn(trouble + "; trying other helpers");
    }
  }

  Status RebuildOn(const Places& targets) {
    for (const auto& [index, target] : targets) {
      const bool in_the_way = corrupt_.erase({index, target}) > 0;
      if (in_the_way) SL_TRY(Check(*target, index, /*discard_if_corrupt=*/true));
    }
    SL_ASSIGN(const wire::RepairResult result, Order(targets));
    for (const auto& [index, target] : targets) {
      SL_TRY(Check(*target, index, /*discard_if_corrupt=*/false));
      sound_[index] = target;
      report_.rebuilt.push_back({group_.number(),
                                 index,
                                 target->name(),
                                 {result.sources().begin(), result.sources().end()},
                                 {result.spares().begin(), result.spares().end()},
                                 result.scheme()});
    }
    return {};
  }

  const ObjectGroup& group_;
  const Stripe& stripe_;
  const std::string& scheme_;
  RepairReport& report_;
  Helpers free_;  // Those that may take a block.
  Places sound_;
  Indices crowded_;  // Sound, but only on helpers that count for other blocks.
  std::set<std::pair<int, Helper>> corrupt_;
};

}  // namespace

Result<RepairReport> Repair(Catalogue& catalogue, const Catalogue::Entry& entry,
                            const std::string& scheme) {
  const wire::Manifest& manifest = entry.manifest;
  SL_ASSIGN(const Layout layout, Layout::Of(manifest));
  SL_ASSIGN(Catalogue::Copies copies, catalogue.Locate(manifest));
  RepairReport report{.restored_manifests = catalogue.Spread(entry)};
  for (uint64_t number = 0; number < layout.GroupsFor(manifest.bytes()); ++number) {
    const ObjectGroup group(manifest, layout, number);
    const Status repaired = GroupRepair(group, catalogue.helpers(), scheme, report).Run(copies);
    if (!repaired.ok()) report.failures.push_back(repaired.error().message);
  }
  return report;
}

}  // namespace stripeline::cli
