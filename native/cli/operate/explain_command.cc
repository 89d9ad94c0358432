#include "cli/operate/explain_command.h"

#include <fmt/chrono.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/common/block_words.h"
#include "cli/common/coordinator_client.h"
#include "cli/common/json_text.h"
#include "cli/common/output.h"
#include "wire/enum_word.h"
#include "wire/outcomes.h"

namespace stripeline::cli {
namespace {

constexpr uint64_t kHdfsIdsInGroup = 16;

// Puts a block's records and its running repair into words, with helpers' names for nodes' ids.
class Explanation {
 public:
  Explanation(const wire::StatusReply& status, int64_t block)
      : status_(status), block_(block), names_(HelperNamesByNode(status)) {
    for (const wire::RunningRepair& repair : status.running()) {
      if (IsOfBlock(repair.group())) running_.push_back(&repair);
    }
    for (const wire::HeldGroup& group : status.held()) {
      if (IsOfBlock(group.name())) held_ = &group;
    }
  }

  bool empty() const { return status_.history().empty() && running_.empty() && held_ == nullptr; }

  std::string Text() const {
    std::vector<std::string> lines;
    for (const wire::RepairRecord& record : status_.history()) AddLines(record, lines);
    for (const wire::RunningRepair* repair : running_) {
      lines.push_back(fmt::format("Now: {} drives a repair, with {} of {} bytes done",
                                  repair->helper(), repair->done_bytes(), repair->total_bytes()));
      lines.push_back("  " + PathOf(repair->route()));
    }
    if (held_ != nullptr) lines.push_back("The group is HELD: " + held_->reason());
    std::string text;
    for (const std::string& line : lines) text += Printable(line) + '\n';
    return text;
  }

  std::string Json() const {
    nlohmann::json object = {{"repairs", nlohmann::json::array()},
                             {"running", !running_.empty()},
                             {"held", held_ != nullptr}};
    for (const wire::RepairRecord& record : status_.history()) {
      object["repairs"].push_back(
          {{"group", record.group()},
           {"indices", std::vector<uint32_t>(record.indices().begin(), record.indices().end())},
           {"purpose", record.purpose().empty() ? "repair" : record.purpose()},
           {"helper", record.helper()},
           {"ended_unix_ms", record.ended_unix_ms()},
           {"outcome", record.outcome()},
           {"reason", record.reason()},
           {"detail", Named(record.detail())},
           {"seconds", record.seconds()},
           {"moving_seconds", record.moving_seconds()},
           {"setbacks", SetbacksOf(record)},
           {"scheme", record.route().scheme()},
           {"nodes", NodesIn(record.route())},
           {"slowest", HoldupJson(record.holdup())}});
    }
    return JsonText(object);
  }

 private:
  // Only HDFS's groups have negative ids, and the ids of their blocks follow.
  bool IsOfBlock(const std::string& group) const {
    const std::optional<int64_t> id = BlockIdIn(group);
    return id && static_cast<uint64_t>(block_) - static_cast<uint64_t>(*id) <
                     (*id < 0 ? kHdfsIdsInGroup : 1);
  }

  std::string Named(std::string text) const {
    for (const auto& [id, name] : names_) {
      for (size_t at = 0; (at = text.find(id, at)) != std::string::npos; at += name.size()) {
        text.replace(at, id.size(), name);
      }
    }
    return text;
  }

  std::vector<std::string> NodesIn(const wire::Route& route) const {
    std::vector<std::string> nodes;
    for (const std::string& id : route.nodes())
      nodes.push_back(names_.contains(id) ? names_.at(id) : id);
    return nodes;
  }

  std::vector<std::string> SetbacksOf(const wire::RepairRecord& record) const {
    std::vector<std::string> setbacks;
    for (const std::string& setback : record.setbacks()) setbacks.push_back(Named(setback));
    return setbacks;
  }

  std::string PathOf(const wire::Route& route) const {
    if (route.nodes().empty()) return "it has no plan yet";
    const bool is_chain = route.scheme().ends_with("chain") && route.targets_size() == 1;
    return fmt::format("{}: {}", route.scheme(),
                       fmt::join(NodesIn(route), is_chain ? " -> " : ", "));
  }

  std::string HoldupText(const wire::Holdup& holdup) const {
    const std::string share = fmt::format("{:.0f}% of the time", 100 * holdup.share());
    switch (holdup.kind()) {
      case wire::Holdup::KIND_LINK:
        return fmt::format("slow hop: {} -> {}, at {:.0f} Mb/s; both ends waited for it {}",
                           Named(holdup.node()), Named(holdup.to()),
                           holdup.rate() / kBytesPerMegabit, share);
      case wire::Holdup::KIND_READ:
        return fmt::format("slow disk: {} waited to read {}", Named(holdup.node()), share);
      case wire::Holdup::KIND_HELD:
        return fmt::format("held back: {} waited for a cap, or to write the block, {}",
                           Named(holdup.node()), share);
      default:
        return "no hop or disk took half of its time";
    }
  }

  nlohmann::json HoldupJson(const wire::Holdup& holdup) const {
    if (holdup.kind() == wire::Holdup::KIND_NONE) return nullptr;
    return {{"kind", EnumWord(wire::Holdup::Kind_Name(holdup.kind()))},
            {"node", Named(holdup.node())},
            {"to", Named(holdup.to())},
            {"share", holdup.share()},
            {"mbit", holdup.rate() / kBytesPerMegabit}};
  }

  void AddLines(const wire::RepairRecord& record, std::vector<std::string>& lines) const {
    const std::time_t ended =
        std::clamp<int64_t>(record.ended_unix_ms() / 1000, 0, int64_t{1} << 36);
    lines.push_back(
        fmt::format("{:%F %T} UTC: {} of block {} of {} on {}: {} after {:.2f} s",
                    fmt::gmtime(ended), record.purpose().empty() ? "repair" : record.purpose(),
                    fmt::join(record.indices(), ","), record.group(), record.helper(),
                    record.outcome() == "fell_back" ? "FELL BACK to stock" : record.outcome(),
                    record.seconds()));
    if (!record.reason().empty())
      lines.push_back(fmt::format("  reason: {} ({})", record.reason(), Named(record.detail())));
    for (const std::string& setback : SetbacksOf(record))
      lines.push_back("  an attempt ended: " + setback);
    if (!record.route().nodes().empty()) lines.push_back("  " + PathOf(record.route()));
    if (record.moving_seconds() > 0) {
      lines.push_back(fmt::format("  bytes moved for {:.2f} s; {}", record.moving_seconds(),
                                  HoldupText(record.holdup())));
    }
  }

  const wire::StatusReply& status_;
  const int64_t block_;
  const std::map<std::string, std::string> names_;
  std::vector<const wire::RunningRepair*> running_;
  const wire::HeldGroup* held_ = nullptr;
};

}  // namespace

int RunExplain(const ClusterArguments& arguments, const std::string& block) {
  const std::optional<int64_t> id = BlockIdIn(block);
  if (!id) {
    return Fail(
        kExitUsage,
        fmt::format(
            "BLOCK is written as in Hadoop's logs, such as blk_-9223372036854775792, not \"{}\"",
            block),
        arguments.json);
  }
  return RunOnCluster(
      arguments, [&](const rpc::CoordinatorAddress& coordinator) -> Result<std::string> {
        wire::StatusRequest request;
        request.set_history_of_block(*id);
        SL_ASSIGN(const wire::StatusReply status, FetchStatus(coordinator, request));
        const Explanation explanation(status, *id);
        if (!explanation.empty()) return arguments.json ? explanation.Json() : explanation.Text();
        return MakeError(
            ErrorCode::kNotFound,
            "the coordinator knows of no repair of blk_{}; it has only the latest since it "
            "became active, so search the DataNodes' logs for older ones",
            *id);
      });
}

}  // namespace stripeline::cli
