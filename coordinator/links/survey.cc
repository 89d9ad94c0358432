#include "coordinator/links/survey.h"

#include <algorithm>

namespace stripeline::coordinator {
namespace {

using Kind = Subject::Kind;

constexpr size_t kPartnerRacks = 7;
constexpr size_t kSinglePartners = 3;
constexpr size_t kStreamsAtOnce = 12;

Path Directed(bool inward, const std::string& end, const std::string& partner) {
  return inward ? Path(partner, end) : Path(end, partner);
}

class Survey {
 public:
  Survey(const Members& members, const Readings& readings, TimePoint since,
         const std::set<Subject>& postponed)
      : members_(members), readings_(readings), since_(since), postponed_(postponed) {
    for (auto& [rack, helpers] : HelpersByRack(members)) {
      rack_numbers_[rack] = racks_.size();
      racks_.push_back(std::move(helpers));
    }
  }

  std::vector<Probe> Run(const Findings& findings) && {
    for (const auto stage : {&Survey::Cover, &Survey::TryOtherPartners, &Survey::TryManyAtOnce,
                             &Survey::RepeatSlowPaths}) {
      (this->*stage)(findings);
      const auto is_new = [this](const Probe& probe) {
        return LastMade(probe) == TimePoint::min();
      };
      if (std::any_of(due_.begin(), due_.end(), is_new)) break;
    }
    std::stable_sort(due_.begin(), due_.end(),
                     [this](const Probe& a, const Probe& b) { return LastMade(a) < LastMade(b); });
    return std::move(due_);
  }

 private:
  void Cover(const Findings& /*findings*/) {
    for (const auto& [rack, number] : rack_numbers_) {
      const std::vector<std::string>& helpers = racks_[number];
      for (size_t i = 0; helpers.size() > 1 && i < helpers.size(); ++i) {
        WantPath({helpers[i], helpers[(i + 1) % helpers.size()]});
      }
      for (size_t step = 1; step <= PartnerRacks(); ++step) {
        WantPath(Across(number, (number + step) % racks_.size(), 0));
      }
    }
  }

  void TryOtherPartners(const Findings& findings) {
    for (const Subject& end : findings.slow_ends) {
      if (end.kind != Kind::kIntoHost && end.kind != Kind::kOutOfHost) continue;
      for (const Path& path : HostStreams(end, kSinglePartners)) WantPath(path);
    }
    for (const auto& [from, to] : findings.slow_rack_paths) {
      WantPath(Across(rack_numbers_.at(from), rack_numbers_.at(to), 1));
    }
  }

  void TryManyAtOnce(const Findings& findings) {
    for (const Subject& end : findings.slow_ends) {
      const bool host = end.kind == Kind::kIntoHost || end.kind == Kind::kOutOfHost;
      Want(end, host ? HostStreams(end, kStreamsAtOnce) : RackStreams(end));
    }
    for (const auto& [rack, number] : rack_numbers_) {
      Want({Kind::kWithinRack, rack}, RingWithin(racks_[number]));
    }
  }

  void RepeatSlowPaths(const Findings& findings) {
    for (const Path& path : findings.slow_paths) WantPath(path, 2);
  }

  TimePoint LastMade(const Probe& probe) const {
    TimePoint last = TimePoint::min();
    const auto found = readings_.all().find(probe.subject);
    if (found == readings_.all().end()) return last;
    for (const Sample& sample : found->second) last = sample.probed ? sample.time : last;
    return last;
  }

  size_t PartnerRacks() const { return std::min(kPartnerRacks, racks_.size() - 1); }

  // Each `choice` takes other helpers, where the racks have them.
  Path Across(size_t from, size_t to, size_t choice) const {
    return {racks_[from][(to + choice) % racks_[from].size()],
            racks_[to][(from + choice) % racks_[to].size()]};
  }

  // With helpers of its own rack, if it has any.
  std::vector<Path> HostStreams(const Subject& end, size_t count) const {
    const size_t number = rack_numbers_.at(members_.at(end.name));
    std::vector<std::string> partners = racks_[number];
    std::rotate(partners.begin(), std::find(partners.begin(), partners.end(), end.name),
                partners.end());
    partners.erase(partners.begin());
    const bool alone = partners.size() < 2;
    for (size_t step = 1; alone && step < racks_.size() && partners.size() < count; ++step) {
      partners.push_back(racks_[(number + step) % racks_.size()].front());
    }
    std::vector<Path> streams;
    for (size_t i = 0; i < std::min(count, partners.size()); ++i) {
      streams.push_back(Directed(end.kind == Kind::kIntoHost, end.name, partners[i]));
    }
    return streams;
  }

  std::vector<Path> RackStreams(const Subject& end) const {
    const size_t number = rack_numbers_.at(end.name);
    std::vector<Path> streams;
    for (size_t i = 0; i < std::max(PartnerRacks(), kSinglePartners); ++i) {
      const size_t other = (number + 1 + i % PartnerRacks()) % racks_.size();
      streams.push_back(Directed(end.kind == Kind::kIntoRack,
                                 racks_[number][i % racks_[number].size()],
                                 racks_[other][i % racks_[other].size()]));
    }
    return streams;
  }

  void WantPath(const Path& path, int times = 1) {
    Want({Kind::kPath, path.first, path.second}, {path}, times);
  }

  void Want(const Subject& subject, std::vector<Path> streams, int times = 1) {
    if (streams.empty() || postponed_.contains(subject)) return;
    if (readings_.ProbesSince(subject, since_) < times && listed_.insert(subject).second) {
      due_.push_back({subject, std::move(streams)});
    }
  }

  const Members& members_;
  const Readings& readings_;
  const TimePoint since_;
  const std::set<Subject>& postponed_;
  std::vector<std::vector<std::string>> racks_;  // Their helpers.
  std::map<std::string, size_t> rack_numbers_;
  std::set<Subject> listed_;
  std::vector<Probe> due_;
};

}  // namespace

std::vector<Probe> DueProbes(const Members& members, const Readings& readings,
                             const Findings& findings, TimePoint since,
                             const std::set<Subject>& postponed) {
  return Survey(members, readings, since, postponed).Run(findings);
}

}  // namespace stripeline::coordinator
