#include "helper/driver/hop_samples.h"

#include <algorithm>

namespace stripeline {
namespace {

// The plan before may take a moment to leave the node.
bool RanAlone(const wire::Activity& node) { return node.shared_nanos() <= node.nanos() / 20; }

// Hops that leave one node, or enter one, hold each other back.
bool HasItsEndsToItself(const Transfer& hop, const std::vector<Transfer>& transfers) {
  return std::count_if(transfers.begin(), transfers.end(), [&hop](const Transfer& each) {
           return each.from == hop.from || each.to == hop.to;
         }) == 1;
}

// Whether the two waits must have overlapped for over half of the hop's time. A sender that has
// finished still has bytes in its kernel's buffer, so from then on it counts as waiting.
bool BothEndsWaited(const Transfer& hop, const wire::Activity& sender,
                    const wire::Activity& receiver, uint64_t nanos) {
  const uint64_t draining = nanos - std::min(nanos, sender.nanos());
  const uint64_t blocked = std::min(nanos, NanosFor(sender.blocked_nanos(), hop.to) + draining);
  return blocked + NanosFor(receiver.starved_nanos(), hop.from) > nanos + nanos / 2;
}

}  // namespace

std::vector<wire::HopSample> SampleHops(const std::vector<Transfer>& transfers,
                                        const Activities& activities) {
  std::vector<wire::HopSample> samples;
  for (const Transfer& hop : transfers) {
    if (hop.bytes < kMinSampleBytes) continue;
    if (!activities.contains(hop.from) || !activities.contains(hop.to)) continue;
    const wire::Activity& sender = activities.at(hop.from).sums;
    const wire::Activity& receiver = activities.at(hop.to).sums;
    const uint64_t nanos = NanosFor(receiver.received_nanos(), hop.from);
    if (nanos == 0) continue;
    wire::HopSample& sample = samples.emplace_back();
    sample.set_from(hop.from);
    sample.set_to(hop.to);
    sample.set_bytes(hop.bytes);
    sample.set_nanos(nanos);
    sample.set_saturated(RanAlone(sender) && RanAlone(receiver) &&
                         BothEndsWaited(hop, sender, receiver, nanos) &&
                         HasItsEndsToItself(hop, transfers));
  }
  return samples;
}

}  // namespace stripeline
