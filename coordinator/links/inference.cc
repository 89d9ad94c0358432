#include "coordinator/links/inference.h"

#include <algorithm>

namespace stripeline::coordinator {
namespace {

using Kind = Subject::Kind;

constexpr double kNoise = 0.7;
constexpr size_t kRingHelpers = 4;
// Streams that share one link get a third each at most, and a busy processor costs less.
constexpr double kSharedRing = 0.5;

// The best single stream over some links, and how much stands behind it.
struct Evidence {
  void Add(const Sample& sample, size_t weight) {
    if (sample.rate > best.rate) best = sample;
    witnesses += weight;
  }
  bool LooksBelow(double rate) const { return best.saturated && IsClearlyBelow(best.rate, rate); }
  bool IsBelow(double rate) const { return witnesses >= 2 && LooksBelow(rate); }

  Sample best;
  size_t witnesses = 0;
};

double Median(std::vector<double> rates) {
  std::sort(rates.begin(), rates.end());
  return rates[rates.size() / 2];
}

// Blames hosts first, then racks, then paths, each for what the earlier ones leave unexplained.
class Inference {
 public:
  Inference(const Members& members, const Readings& readings)
      : members_(members), readings_(readings) {
    for (const auto& [subject, samples] : readings.all()) {
      if (subject.kind == Kind::kPath && members.contains(subject.name) &&
          members.contains(subject.to)) {
        streams_.push_back({{subject.name, subject.to}, Readings::Best(samples), samples.size()});
      }
    }
  }

  Findings Run() && {
    if (streams_.empty()) return {};
    JudgeHosts();
    JudgeRacks();
    JudgeRackInsides();
    JudgePaths();
    return std::move(found_);
  }

 private:
  struct Stream {
    Path path;
    Sample best;
    size_t samples;
  };
  using Ends = std::map<Subject, Evidence>;

  void FindTypical(const Ends& ends) {
    std::map<std::string, Evidence> hosts;
    for (const auto& [end, evidence] : ends) hosts[end.name].Add(evidence.best, 1);
    std::vector<double> all;
    size_t saturated = 0;
    for (const auto& [name, host] : hosts) {
      all.push_back(host.best.rate);
      saturated += host.best.saturated ? 1 : 0;
    }
    // Lower bounds may raise the assumed rate, but not lower it.
    const bool exact = 2 * saturated >= all.size();
    typical_ = exact ? Median(all) : std::max(Median(all), Topology::Host().link_rate);
    found_.map.hosts[LinkMap::kAny] = typical_;
  }

  // A link has one rate, which is that of its slower direction.
  void JudgeEnds(const Ends& ends, std::map<std::string, double>& rates) {
    for (const auto& [end, single] : ends) {
      if (single.LooksBelow(typical_)) found_.slow_ends.insert(end);
      Evidence most = single;
      if (const Sample* total = readings_.BestOf(end)) most.Add(*total, 1);
      const bool faster = most.best.saturated && IsClearlyBelow(typical_, most.best.rate);
      const double rate = most.IsBelow(typical_) || faster ? most.best.rate : typical_;
      const auto [entry, is_new] = rates.emplace(end.name, rate);
      entry->second = std::min(entry->second, rate);
    }
    std::erase_if(rates, [this](const auto& entry) {
      return entry.first != LinkMap::kAny && entry.second == typical_;
    });
  }

  void JudgeHosts() {
    Ends ends;
    for (const Stream& stream : streams_) {
      ends[{Kind::kOutOfHost, stream.path.first}].Add(stream.best, 1);
      ends[{Kind::kIntoHost, stream.path.second}].Add(stream.best, 1);
    }
    FindTypical(ends);
    JudgeEnds(ends, found_.map.hosts);
    for (const Subject& end : found_.slow_ends) {
      const Evidence& single = ends.at(end);
      if (!single.IsBelow(found_.map.HostRate(end.name))) continue;
      found_.map.paths[end.kind == Kind::kIntoHost ? Path(LinkMap::kAny, end.name)
                                                   : Path(end.name, LinkMap::kAny)] =
          single.best.rate;
    }
  }

  void JudgeRacks() {
    LinkMap& map = found_.map;
    Ends ends;
    std::map<Path, Evidence> pairs;
    for (const auto& [path, best, samples] : streams_) {
      const Path racks(members_.at(path.first), members_.at(path.second));
      if (racks.first == racks.second) continue;
      Sample sample = best;
      // Where a host is the limit, the stream only shows that the racks are no slower.
      sample.saturated &=
          IsClearlyBelow(sample.rate, std::min({map.HostRate(path.first), map.HostRate(path.second),
                                                map.PathRate(path.first, path.second)}));
      ends[{Kind::kOutOfRack, racks.first}].Add(sample, samples);
      ends[{Kind::kIntoRack, racks.second}].Add(sample, samples);
      pairs[racks].Add(sample, samples);
    }
    JudgeEnds(ends, map.uplinks);
    for (const auto& [racks, evidence] : pairs) {
      const double uplinks = std::min(map.UplinkRate(racks.first), map.UplinkRate(racks.second));
      if (evidence.LooksBelow(uplinks)) found_.slow_rack_paths.insert(racks);
      if (evidence.IsBelow(uplinks)) map.rack_paths[racks] = evidence.best.rate;
    }
  }

  void JudgeRackInsides() {
    for (const auto& [rack, helpers] : HelpersByRack(members_)) {
      const Sample* total = readings_.BestOf({Kind::kWithinRack, rack});
      if (total == nullptr || !total->saturated) continue;
      double apart = 0;
      for (const auto& [from, to] : RingWithin(helpers)) {
        apart += found_.RateBetween(members_, from, to);
      }
      if (total->rate < kSharedRing * apart) found_.map.rack_paths[{rack, rack}] = total->rate;
    }
  }

  void JudgePaths() {
    for (const auto& [path, best, samples] : streams_) {
      const Evidence evidence{best, samples};
      const double expected = found_.RateBetween(members_, path.first, path.second);
      if (evidence.LooksBelow(expected)) found_.slow_paths.insert(path);
      if (evidence.IsBelow(expected)) found_.map.paths[path] = best.rate;
    }
  }

  const Members& members_;
  const Readings& readings_;
  std::vector<Stream> streams_;
  double typical_ = 0;
  Findings found_;
};

}  // namespace

double Findings::RateBetween(const Members& members, const std::string& from,
                             const std::string& to) const {
  const std::string& from_rack = members.at(from);
  const std::string& to_rack = members.at(to);
  const double rate = std::min({map.HostRate(from), map.HostRate(to), map.PathRate(from, to),
                                map.RackPathRate(from_rack, to_rack)});
  if (from_rack == to_rack) return rate;
  return std::min({rate, map.UplinkRate(from_rack), map.UplinkRate(to_rack)});
}

bool IsClearlyBelow(double rate, double other) { return rate < kNoise * other; }

std::vector<Path> RingWithin(const std::vector<std::string>& helpers) {
  const size_t count = std::min(helpers.size(), kRingHelpers);
  std::vector<Path> ring;
  for (size_t i = 0; count >= 3 && i < count; ++i) {
    ring.emplace_back(helpers[i], helpers[(i + 1) % count]);
  }
  return ring;
}

std::map<std::string, std::vector<std::string>> HelpersByRack(const Members& members) {
  std::map<std::string, std::vector<std::string>> racks;
  for (const auto& [helper, rack] : members) racks[rack].push_back(helper);
  return racks;
}

Findings Infer(const Members& members, const Readings& readings) {
  return Inference(members, readings).Run();
}

}  // namespace stripeline::coordinator
