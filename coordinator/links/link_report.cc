#include "coordinator/links/link_report.h"

namespace stripeline::coordinator {

wire::LinkReport ReportRates(const LinkMap& map, const LinkMap& fixed, const Members& members) {
  using wire::LinkRate;
  const auto racks = HelpersByRack(members);
  wire::LinkReport report;
  const auto add = [&](LinkRate::Kind kind, const Path& names, double rate, bool is_set) {
    const auto known = [&](const std::string& name) {
      const bool of_host = kind == LinkRate::KIND_HOST || kind == LinkRate::KIND_PATH;
      return name.empty() || name == LinkMap::kAny ||
             (of_host ? members.contains(name) : racks.contains(name));
    };
    LinkRate& entry = *report.add_rates();
    entry.set_kind(kind);
    entry.set_name(names.first);
    entry.set_to(names.second);
    entry.set_rate(rate);
    entry.set_origin(is_set ? LinkRate::ORIGIN_SET : LinkRate::ORIGIN_MEASURED);
    if (!known(names.first) || !known(names.second)) {
      entry.set_origin(LinkRate::ORIGIN_SET_FOR_UNKNOWN);
    }
    return &entry;
  };
  const auto add_ends = [&](LinkRate::Kind kind, const auto& rates, const auto& set, double rest) {
    if (!rates.contains(LinkMap::kAny)) {
      add(kind, {LinkMap::kAny, ""}, rest, false)->set_origin(LinkRate::ORIGIN_ASSUMED);
    }
    for (const auto& [name, rate] : rates) add(kind, {name, ""}, rate, set.contains(name));
  };
  add_ends(LinkRate::KIND_HOST, map.hosts, fixed.hosts, map.HostRate(LinkMap::kAny));
  add_ends(LinkRate::KIND_UPLINK, map.uplinks, fixed.uplinks, map.UplinkRate(LinkMap::kAny));
  for (const auto& [path, rate] : map.paths) {
    add(LinkRate::KIND_PATH, path, rate, fixed.paths.contains(path));
  }
  for (const auto& [path, rate] : map.rack_paths) {
    add(LinkRate::KIND_RACK_PATH, path, rate, fixed.rack_paths.contains(path));
  }
  return report;
}

}  // namespace stripeline::coordinator
