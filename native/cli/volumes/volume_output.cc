#include "cli/volumes/volume_output.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "base/units.h"
#include "cli/common/table.h"

namespace stripeline::cli {
namespace {

using volume::GroupView;
using volume::VolumeView;

volume::Mask Absent(const GroupView& group) {
  return volume::FirstBits(group.members_size()) & ~group.present();
}

volume::Mask Rebuilding(const GroupView& group) { return group.rebuilding(); }

std::set<std::string> HelperNames(const VolumeView& view, volume::Mask (*slots)(const GroupView&)) {
  std::set<std::string> names;
  for (const GroupView& group : view.groups()) {
    for (int slot = 0; slot < group.members_size(); ++slot) {
      if (volume::Has(slots(group), slot)) names.insert(group.members(slot).name());
    }
  }
  return names;
}

uint64_t PendingBytes(const VolumeView& view) {
  uint64_t bytes = 0;
  for (const GroupView& group : view.groups()) bytes += group.pending_bytes();
  return bytes;
}

// Empty if there is none.
std::string TroubleOf(const VolumeView& view) {
  for (const GroupView& group : view.groups()) {
    if (group.running()) continue;
    return fmt::format(
        "group {} is not running: {}", group.group(),
        group.trouble().empty() ? "some of its helpers do not answer" : group.trouble());
  }
  const std::set<std::string> absent = HelperNames(view, Absent);
  const std::string away = fmt::format("{} away", fmt::join(absent, ", "));
  if (StateOf(view) != "in doubt") return absent.empty() ? "" : away;
  return "every copy of some recent writes is out of reach; start the helpers that are down, or "
         "give "
         "those writes up with `stripeline volume salvage`";
}

}  // namespace

std::string VolumeIdText(uint64_t id) { return fmt::format("{:016x}", id); }

std::string_view StateOf(const VolumeView& view) {
  if (!std::ranges::all_of(view.groups(), &GroupView::running)) return "unavailable";
  if (std::ranges::any_of(view.groups(), &GroupView::in_doubt)) return "in doubt";
  if (std::ranges::any_of(view.groups(), Absent)) return "degraded";
  return std::ranges::any_of(view.groups(), Rebuilding) ? "rebuilding" : "healthy";
}

nlohmann::json VolumeJson(const VolumeView& view) {
  const volume::Spec& spec = view.spec();
  nlohmann::json groups = nlohmann::json::array();
  for (const GroupView& group : view.groups()) {
    nlohmann::json members = nlohmann::json::array();
    for (const volume::Member& member : group.members()) members.push_back(member.name());
    groups.push_back({{"epoch", group.epoch()},
                      {"running", group.running()},
                      {"helpers", std::move(members)},
                      {"moved_stripes", group.moved_stripes()}});
  }
  return {{"name", spec.name()},
          {"id", VolumeIdText(spec.id())},
          {"bytes", spec.bytes()},
          {"code", spec.code()},
          {"block_bytes", spec.block_bytes()},
          {"copies", spec.copies()},
          {"rack_failures", spec.rack_failures()},
          {"log_budget_bytes", spec.budget_bytes()},
          {"state", StateOf(view)},
          {"trouble", TroubleOf(view)},
          {"pending_bytes", PendingBytes(view)},
          {"absent", HelperNames(view, Absent)},
          {"rebuilding", HelperNames(view, Rebuilding)},
          {"groups", std::move(groups)}};
}

std::string VolumesText(const std::vector<VolumeView>& views) {
  if (views.empty()) return "There are no volumes.\n";
  std::vector<TableRow> rows = {{"NAME", "SIZE", "CODE", "COPIES", "PENDING", "STATE", "ID"}};
  std::string troubles;
  for (const VolumeView& view : views) {
    const volume::Spec& spec = view.spec();
    rows.push_back({spec.name(), FormatBytes(spec.bytes()), spec.code(),
                    std::to_string(spec.copies()), FormatBytes(PendingBytes(view)),
                    std::string(StateOf(view)), VolumeIdText(spec.id())});
    if (const std::string trouble = TroubleOf(view); !trouble.empty()) {
      troubles += Printable(spec.name() + ": " + trouble) + "\n";
    }
  }
  return Table(std::move(rows)) + troubles;
}

std::string PlacementWarning(const VolumeView& view) {
  const uint32_t failures = view.spec().rack_failures();
  for (const GroupView& group : view.groups()) {
    std::map<std::string, int> racks;
    for (const volume::Member& member : group.members()) ++racks[member.rack()];
    std::vector<int> counts;
    counts.reserve(racks.size());
    for (const auto& [rack, count] : racks) counts.push_back(count);
    std::ranges::sort(counts, std::greater());
    int left = group.members_size();
    for (size_t i = 0; i < std::min<size_t>(failures, counts.size()); ++i) left -= counts[i];
    if (racks.size() == 1 || std::cmp_greater_equal(left, view.spec().data_units())) continue;
    return fmt::format("its blocks lie in {} racks, which is too few to survive {} of them failing",
                       racks.size(), failures);
  }
  return "";
}

}  // namespace stripeline::cli
