// What has been measured lately.
#pragma once

#include <compare>
#include <vector>

#include "base/clock.h"
#include "coordinator/links/link_map.h"

namespace stripeline::coordinator {

// What a probe measures. All but kPath are the total of several streams at once.
struct Subject {
  enum class Kind { kPath, kIntoHost, kOutOfHost, kIntoRack, kOutOfRack, kWithinRack };

  Kind kind = Kind::kPath;
  std::string name;  // A helper or a rack.
  std::string to;    // The receiver of a kPath.

  auto operator<=>(const Subject&) const = default;
};

struct Sample {
  double rate = 0;
  bool saturated = false;  // Otherwise the rate is only a lower bound.
  bool probed = false;     // Otherwise it comes from a repair.
  TimePoint time;
};

// Other traffic can only lower a rate, so the best of the last few samples stands for them all.
class Readings {
 public:
  // Further subjects are not recorded until some have aged out.
  static constexpr size_t kMaxSubjects = 200'000;

  using Samples = std::vector<Sample>;  // The last two probes and two transfers. Never empty.
  static const Sample& Best(const Samples& samples);

  void Add(const Subject& subject, const Sample& sample);
  void ForgetBefore(TimePoint time);

  const std::map<Subject, Samples>& all() const { return samples_; }
  // Null if there is none.
  const Sample* BestOf(const Subject& subject) const;
  int ProbesSince(const Subject& subject, TimePoint time) const;

 private:
  std::map<Subject, Samples> samples_;
};

}  // namespace stripeline::coordinator
