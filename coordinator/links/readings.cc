#include "coordinator/links/readings.h"

#include <algorithm>

namespace stripeline::coordinator {

const Sample& Readings::Best(const Samples& samples) {
  return *std::max_element(samples.begin(), samples.end(),
                           [](const Sample& a, const Sample& b) { return a.rate < b.rate; });
}

void Readings::Add(const Subject& subject, const Sample& sample) {
  if (samples_.size() >= kMaxSubjects && !samples_.contains(subject)) return;
  Samples& samples = samples_[subject];
  const auto alike = [&sample](const Sample& each) { return each.probed == sample.probed; };
  if (std::count_if(samples.begin(), samples.end(), alike) == 2) {
    samples.erase(std::find_if(samples.begin(), samples.end(), alike));
  }
  samples.push_back(sample);
}

void Readings::ForgetBefore(TimePoint time) {
  for (auto& [subject, samples] : samples_) {
    std::erase_if(samples, [time](const Sample& each) { return each.time < time; });
  }
  std::erase_if(samples_, [](const auto& entry) { return entry.second.empty(); });
}

const Sample* Readings::BestOf(const Subject& subject) const {
  const auto found = samples_.find(subject);
  return found == samples_.end() ? nullptr : &Best(found->second);
}

int Readings::ProbesSince(const Subject& subject, TimePoint time) const {
  const auto found = samples_.find(subject);
  if (found == samples_.end()) return 0;
  return static_cast<int>(
      std::count_if(found->second.begin(), found->second.end(),
                    [time](const Sample& each) { return each.probed && each.time >= time; }));
}

}  // namespace stripeline::coordinator
