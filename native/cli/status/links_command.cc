#include "cli/status/links_command.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/units.h"
#include "cli/common/coordinator_client.h"
#include "cli/common/json_text.h"
#include "cli/common/table.h"
#include "wire/outcomes.h"

namespace stripeline::cli {
namespace {

using wire::LinkRate;

std::string KindOf(const LinkRate& rate) {
  switch (rate.kind()) {
    case LinkRate::KIND_HOST:
      return "host";
    case LinkRate::KIND_UPLINK:
      return "rack";
    case LinkRate::KIND_PATH:
      return "path";
    case LinkRate::KIND_RACK_PATH:
      return "rack_path";
    default:
      return "other";
  }
}

double Megabits(const LinkRate& rate) {
  return std::round(1000 * rate.rate() / kBytesPerMegabit) / 1000;
}

std::string LinksJson(const wire::LinkReport& report) {
  nlohmann::json links = nlohmann::json::array();
  for (const LinkRate& rate : report.rates()) {
    links.push_back({{"kind", KindOf(rate)},
                     {"name", rate.name()},
                     {"to", rate.to()},
                     {"mbit", Megabits(rate)},
                     {"origin", OriginOf(rate)}});
  }
  return JsonText(
      {{"links", links}, {"surveying", report.surveying()}, {"probes", report.probes()}});
}

std::string LinksText(const wire::LinkReport& report) {
  std::vector<TableRow> rows = {{"KIND", "NAME", "Mb/s", "ORIGIN"}};
  bool any_unknown = false;
  for (const LinkRate& rate : report.rates()) {
    any_unknown |= rate.origin() == LinkRate::ORIGIN_SET_FOR_UNKNOWN;
    rows.push_back({KindOf(rate),
                    rate.to().empty() ? rate.name() : rate.name() + " -> " + rate.to(),
                    fmt::format("{:.1f}", Megabits(rate)), OriginOf(rate)});
  }
  std::string text =
      fmt::format("Link rates after {} probes{}. \"*\" is any other.\n{}", report.probes(),
                  report.surveying() ? ", with more due" : "", Table(rows));
  if (any_unknown) {
    text +=
        "\nAn unknown_name is in the coordinator's settings, but no live helper has that name or\n"
        "rack. Compare it with `stripeline status`.\n";
  }
  return text;
}

}  // namespace

int RunLinks(const ClusterArguments& arguments) {
  return RunOnCluster(
      arguments, [&](const rpc::CoordinatorAddress& coordinator) -> Result<std::string> {
        wire::StatusRequest request;
        request.set_with_links(true);
        SL_ASSIGN(const wire::StatusReply status, FetchStatus(coordinator, request));
        return arguments.json ? LinksJson(status.links()) : LinksText(status.links());
      });
}

}  // namespace stripeline::cli
