#include "plan/choice.h"

#include <algorithm>
#include <utility>

namespace stripeline {
namespace {

constexpr double kTolerance = 1.05;

}  // namespace

Result<std::vector<Candidate>> CompareSchemes(const RepairTask& task, const Topology& topology) {
  std::vector<Candidate> candidates;
  Status failure;
  for (const std::string& scheme : RepairSchemes()) {
    if (scheme == kAutoScheme) continue;
    Result<Plan> plan = PlanRepair(scheme, task, topology);
    if (!plan.ok()) {
      failure = plan.error();
      continue;
    }
    Cost cost = EstimateCost(*plan, topology);
    candidates.push_back({*std::move(plan), std::move(cost)});
  }
  if (candidates.empty()) return failure.error();
  return candidates;
}

const Candidate& BestOf(const std::vector<Candidate>& candidates) {
  double fastest = kUnlimited;
  for (const Candidate& each : candidates) fastest = std::min(fastest, each.cost.seconds);
  const auto rank = [fastest](const Candidate& each) {
    return std::pair(each.cost.seconds > kTolerance * fastest, each.cost.cross_rack_bytes);
  };
  return *std::min_element(
      candidates.begin(), candidates.end(),
      [&](const Candidate& a, const Candidate& b) { return rank(a) < rank(b); });
}

}  // namespace stripeline
