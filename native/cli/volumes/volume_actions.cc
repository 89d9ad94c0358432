#include "cli/volumes/volume_actions.h"

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/units.h"
#include "cli/common/json_text.h"
#include "cli/common/output.h"
#include "cli/objects/helper_link.h"
#include "cli/volumes/volume_output.h"
#include "fuse/mount.h"
#include "volume/geometry.h"

namespace stripeline::cli {
namespace {

using client::VolumeCluster;
using volume::Reply;
using volume::Request;
using volume::VolumeView;
using ClusterPtr = std::shared_ptr<VolumeCluster>;

constexpr Millis kCatalogPatience{90'000};
constexpr Millis kListPatience{8000};
constexpr int kDefaultCopies = 3;

int RunOnVolumes(const ClusterArguments& arguments, const VolumeArguments& typed,
                 const std::function<Result<std::string>(const ClusterPtr&)>& act) {
  return RunOnCluster(
      arguments, [&](const rpc::CoordinatorAddress& coordinator) -> Result<std::string> {
        std::vector<std::string> addresses = typed.helpers;
        if (addresses.empty()) {
          SL_ASSIGN(const Helpers helpers, LiveHelpers(coordinator));
          for (const Helper& helper : helpers) addresses.push_back(helper->address());
        }
        return act(std::make_shared<VolumeCluster>(std::move(addresses), coordinator.tls));
      });
}

Result<Reply> Parse(const Result<std::string>& answer) {
  if (!answer.ok()) return answer.error();
  Reply reply;
  if (!reply.ParseFromString(*answer)) return volume::Malformed("a reply");
  return volume::Unwrap(std::move(reply));
}

// All, if `name` is empty.
Result<std::vector<VolumeView>> Views(VolumeCluster& cluster, const std::string& name) {
  SL_ASSIGN(const Reply reply, Parse(cluster.AskAny(client::EncodeLocate(name, 0), kListPatience)));
  std::vector<VolumeView> views(reply.volumes().begin(), reply.volumes().end());
  std::ranges::sort(views, {}, [](const VolumeView& view) { return view.spec().name(); });
  return views;
}

Result<VolumeView> ViewOf(const ClusterPtr& cluster, const VolumeArguments& typed) {
  SL_TRY(volume::CheckVolumeName(typed.name));
  SL_ASSIGN(std::vector<VolumeView> views, Views(*cluster, typed.name));
  std::erase_if(views, [&](const VolumeView& view) {
    return !typed.id.empty() && VolumeIdText(view.spec().id()) != LowerCase(typed.id);
  });
  if (views.size() == 1) return views.front();
  // It has the words for none and for several.
  SL_TRY(client::Volume::Open(cluster, typed.name));
  return MakeError(ErrorCode::kNotFound, "\"{}\" does not have the id {}", typed.name, typed.id);
}

Result<Reply> AskLeader(client::Volume& volume, uint32_t group, Request request) {
  return Parse(volume.Ask(group, std::nullopt, false, [&](const client::GroupEpoch& to, bool) {
    request.set_volume(to.volume);
    request.set_group(to.group);
    request.set_epoch(to.epoch);
    return request.SerializeAsString();
  }));
}

Error Unreadable(std::string_view option, std::string_view text, std::string_view example) {
  return MakeError(ErrorCode::kInvalidArgument, "{}: cannot read \"{}\"; write it as in {}", option,
                   text, example);
}

std::optional<uint64_t> ParseBudget(std::string_view text, uint64_t volume_bytes) {
  text = Trimmed(text);
  if (!text.ends_with('%')) return ParseBytes(text);
  text = Trimmed(text.substr(0, text.size() - 1));
  double percent = -1;
  const bool whole = std::from_chars(text.begin(), text.end(), percent).ptr == text.end();
  if (!whole || !(percent >= 0 && percent <= 100)) return std::nullopt;
  return static_cast<uint64_t>(static_cast<double>(volume_bytes) * percent / 100);
}

Result<volume::Spec> SpecOf(const VolumeArguments& typed) {
  const std::optional<uint64_t> bytes = ParseBytes(typed.size);
  const std::optional<uint64_t> block_bytes = ParseBytes(typed.block_size);
  const std::optional<uint64_t> budget = ParseBudget(typed.budget, bytes.value_or(0));
  const std::optional<Millis> max_age = ParseDuration(typed.max_age);
  const std::string plan = LowerCase(typed.commit_plan);
  if (!bytes) return Unreadable("--size", typed.size, "10GiB");
  if (!block_bytes) return Unreadable("--block-size", typed.block_size, "1MiB");
  if (!budget) return Unreadable("--log-budget", typed.budget, "0.5% or 64MiB");
  if (!max_age) return Unreadable("--max-age", typed.max_age, "60s");
  if (plan != "cheapest" && plan != "selective") {
    return Unreadable("--commit-plan", typed.commit_plan, "cheapest or selective");
  }
  SL_ASSIGN(const Code code, Code::Parse(typed.code));
  volume::Spec spec;
  spec.set_name(typed.name);
  spec.set_code(typed.code);
  spec.set_bytes(*bytes);
  spec.set_block_bytes(code.policy_cell_bytes().value_or(*block_bytes));
  spec.set_copies(typed.copies > 0 ? typed.copies
                                   : std::min(kDefaultCopies, code.parity_units() + 1));
  spec.set_rack_failures(typed.rack_failures >= 0 ? typed.rack_failures
                         : spec.copies() > 1      ? 1
                                                  : 0);
  spec.set_budget_bytes(*budget);
  spec.set_max_age_ms(max_age->count());
  spec.set_max_dirty_stripes(typed.max_dirty_stripes);
  spec.set_selective(plan == "selective");
  spec.set_grouping(!typed.no_grouping);
  spec.set_groups(1);
  SL_TRY(volume::Geometry::Of(spec));
  spec.clear_groups();
  return spec;
}

struct ScrubFindings {
  uint64_t checked_bytes = 0;
  uint64_t healed_bytes = 0;
  nlohmann::json bad = nlohmann::json::array();  // The volume's ranges.
};

Status ScrubGroup(client::Volume& volume, uint32_t group, ScrubFindings& findings) {
  const update::VolumeLayout& layout = volume.layout();
  const uint64_t stripe_bytes = layout.block_bytes * layout.data_units;
  Request request;
  request.set_scrub(0);
  while (true) {
    SL_ASSIGN(const Reply reply, AskLeader(volume, group, request));
    findings.checked_bytes += reply.bytes();
    findings.healed_bytes += reply.healed();
    SL_ASSIGN(const volume::Extents bad,
              volume::TakeExtents(reply.extents(), layout.shard_bytes()));
    for (const volume::Extent run : update::RoundOut(bad, layout.block_bytes)) {
      for (uint64_t at = run.offset; at < run.end(); at += layout.block_bytes) {
        const uint64_t stripe = at / layout.block_bytes * layout.groups + group;
        findings.bad.push_back({{"offset", stripe * stripe_bytes}, {"bytes", stripe_bytes}});
      }
    }
    if (!reply.more()) return {};
    request.set_scrub(reply.next());
  }
}

}  // namespace

int RunVolumeCreate(const ClusterArguments& cluster, const VolumeArguments& typed) {
  const Result<volume::Spec> spec = SpecOf(typed);
  if (!spec.ok()) return Fail(kExitUsage, spec.error().message, cluster.json);
  return RunOnVolumes(cluster, typed, [&](const ClusterPtr& helpers) -> Result<std::string> {
    // This finds a helper that answers, which then gets as long as it needs.
    SL_TRY(Views(*helpers, typed.name));
    Request request;
    *request.mutable_create() = *spec;
    SL_ASSIGN(const Reply reply,
              Parse(helpers->AskAny(request.SerializeAsString(), kCatalogPatience)));
    if (reply.volumes_size() != 1) return volume::Malformed("a new volume");
    const VolumeView& view = reply.volumes(0);
    if (const std::string warning = PlacementWarning(view); !warning.empty()) Warn(warning);
    if (cluster.json) return JsonText(VolumeJson(view));
    return fmt::format("Created \"{}\": {} in {}, with {} copies of each pending write.\n",
                       typed.name, FormatBytes(spec->bytes()), view.spec().code(), spec->copies());
  });
}

int RunVolumeList(const ClusterArguments& cluster, const VolumeArguments& typed) {
  return RunOnVolumes(cluster, typed, [&](const ClusterPtr& helpers) -> Result<std::string> {
    SL_ASSIGN(const std::vector<VolumeView> views, Views(*helpers, ""));
    if (!cluster.json) return VolumesText(views);
    nlohmann::json volumes = nlohmann::json::array();
    for (const VolumeView& view : views) volumes.push_back(VolumeJson(view));
    return JsonText({{"volumes", std::move(volumes)}});
  });
}

int RunVolumeDelete(const ClusterArguments& cluster, const VolumeArguments& typed) {
  return RunOnVolumes(cluster, typed, [&](const ClusterPtr& helpers) -> Result<std::string> {
    SL_ASSIGN(const VolumeView view, ViewOf(helpers, typed));
    Request request;
    request.set_volume(view.spec().id());
    request.mutable_remove();
    SL_TRY(Parse(helpers->AskAny(request.SerializeAsString(), kCatalogPatience)));
    if (cluster.json) return JsonText({{"name", typed.name}, {"deleted", true}});
    return fmt::format("Deleted \"{}\".\n", typed.name);
  });
}

int RunVolumeCommit(const ClusterArguments& cluster, const VolumeArguments& typed) {
  return RunOnVolumes(cluster, typed, [&](const ClusterPtr& helpers) -> Result<std::string> {
    SL_TRY(volume::CheckVolumeName(typed.name));
    SL_ASSIGN(const auto volume, client::Volume::Open(helpers, typed.name));
    SL_TRY(volume->Commit());
    if (cluster.json) return JsonText({{"name", typed.name}, {"committed", true}});
    return fmt::format("All writes to \"{}\" so far are in its blocks and parity.\n", typed.name);
  });
}

int RunVolumeScrub(const ClusterArguments& cluster, const VolumeArguments& typed) {
  ScrubFindings findings;
  const int status =
      RunOnVolumes(cluster, typed, [&](const ClusterPtr& helpers) -> Result<std::string> {
        SL_TRY(volume::CheckVolumeName(typed.name));
        SL_ASSIGN(const auto volume, client::Volume::Open(helpers, typed.name));
        for (uint32_t group = 0; group < volume->layout().groups; ++group) {
          SL_TRY(ScrubGroup(*volume, group, findings));
        }
        SL_ASSIGN(const VolumeView view, ViewOf(helpers, typed));
        if (StateOf(view) != "healthy") {
          Warn(fmt::format("the volume is {}, so not all of its shards were checked",
                           StateOf(view)));
        }
        if (cluster.json) {
          return JsonText({{"name", typed.name},
                           {"state", StateOf(view)},
                           {"checked_bytes", findings.checked_bytes},
                           {"healed_bytes", findings.healed_bytes},
                           {"bad_stripes", findings.bad}});
        }
        std::string text = fmt::format("Checked {} of \"{}\", and healed {}.\n",
                                       FormatBytes(findings.checked_bytes), typed.name,
                                       FormatBytes(findings.healed_bytes));
        for (const nlohmann::json& stripe : findings.bad) {
          text += fmt::format("The stripe at byte {} may be lost, or disagree with its parity.\n",
                              stripe["offset"].get<uint64_t>());
        }
        return text + (findings.bad.empty() ? "Its parity matches its data.\n"
                                            : "Restore the volume from a backup into a new one.\n");
      });
  return findings.bad.empty() ? status : kExitFailure;
}

int RunVolumeSalvage(const ClusterArguments& cluster, const VolumeArguments& typed) {
  if (!typed.yes) {
    return Fail(
        kExitUsage,
        "this loses acknowledged writes for good, and older bytes come back in their place; "
        "start the helpers that are down if you can, or else add --yes",
        cluster.json);
  }
  return RunOnVolumes(cluster, typed, [&](const ClusterPtr& helpers) -> Result<std::string> {
    SL_ASSIGN(const auto volume, client::Volume::Open(helpers, typed.name));
    SL_ASSIGN(const VolumeView view, ViewOf(helpers, typed));
    int logs = 0;
    Request request;
    request.mutable_salvage();
    for (const volume::GroupView& group : view.groups()) {
      if (group.in_doubt() != 0) SL_TRY(AskLeader(*volume, group.group(), request));
      logs += std::popcount(group.in_doubt());
    }
    SL_TRY(volume->Commit());
    if (cluster.json) return JsonText({{"name", typed.name}, {"logs_given_up", logs}});
    return fmt::format("Gave up {} lost logs of \"{}\".\n", logs, typed.name);
  });
}

int RunMount(const ClusterArguments& cluster, const VolumeArguments& typed) {
  return RunOnVolumes(cluster, typed, [&](const ClusterPtr& helpers) -> Result<std::string> {
    SL_TRY(fuse::Mount(typed.folder, helpers));
    return std::string();
  });
}

}  // namespace stripeline::cli
