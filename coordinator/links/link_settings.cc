#include "coordinator/links/link_settings.h"

#include "base/text.h"
#include "base/units.h"

namespace stripeline::coordinator {
namespace {

double ReadRate(SettingsFile& file, const std::string& key) {
  return file.Number(key, 1, 0.001, 1e7) * kBytesPerMegabit;
}

std::map<std::string, double> ReadRates(SettingsFile& file, const std::string& table) {
  std::map<std::string, double> rates;
  for (const std::string& name : file.KeysIn(table)) {
    rates[std::string(Trimmed(name))] = ReadRate(file, fmt::format("{}.{}", table, name));
  }
  return rates;
}

Topology::PairRates ReadPaths(SettingsFile& file, const std::string& table) {
  Topology::PairRates rates;
  for (const std::string& name : file.KeysIn(table)) {
    const std::string key = fmt::format("{}.{}", table, name);
    const std::string_view text = name;
    const size_t arrow = std::min(text.find("->"), text.size());
    const Path path(Trimmed(text.substr(0, arrow)),
                    Trimmed(text.substr(std::min(arrow + 2, text.size()))));
    if (path.first.empty() || path.second.empty() || path == Path(LinkMap::kAny, LinkMap::kAny)) {
      file.Reject(key, R"(named "FROM -> TO", where at most one of them is "*")");
    }
    rates[path] = ReadRate(file, key);
  }
  return rates;
}

}  // namespace

LinkSettings LinkSettings::Read(SettingsFile& file) {
  const Millis interval =
      file.Duration("probe_interval", kDefaultProbeInterval, Millis(0), std::chrono::hours(7 * 24));
  if (interval > Millis(0) && interval < std::chrono::seconds(10)) {
    file.Reject("probe_interval", R"("0" for no probes, or at least "10s")");
  }
  return {interval,
          {ReadRates(file, "host_mbit"), ReadRates(file, "rack_mbit"), ReadPaths(file, "path_mbit"),
           ReadPaths(file, "rack_path_mbit")}};
}

}  // namespace stripeline::coordinator
