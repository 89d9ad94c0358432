#include "helper/tallies.h"

#include <algorithm>

#include "base/random.h"

namespace stripeline {
namespace {

constexpr Metrics::Series kRepairs = {"stripeline_repairs_total",
                                      "Lost blocks, by what became of their repair."};
constexpr Metrics::Series kNoSpare = {"stripeline_repairs_without_spare_total",
                                      "Blocks rebuilt with no spare to check their sources."};
constexpr Metrics::Series kReads = {"stripeline_reads_total",
                                    "Clients' ranges, by what became of their read."};
constexpr Metrics::Series kReadsWithoutSpare = {
    "stripeline_reads_without_spare_total", "Ranges rebuilt with no spare to check their sources."};
constexpr size_t kMaxKeyBytes = 64;

bool IsKey(const std::string& key) {
  return key.size() <= kMaxKeyBytes &&
         key.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") == std::string::npos;
}

}  // namespace

Tallies::Tallies(Metrics& metrics) : metrics_(metrics) {
  own_.set_origin("helper");
  own_.set_instance(FreshRandom());
  Export("repairs.pipelined", 0);
  Export("repairs.no_spare", 0);
  Export("reads.pipelined", 0);
}

void Tallies::Add(const std::string& key, uint64_t blocks) {
  const std::lock_guard lock(mutex_);
  (*own_.mutable_counts())[key] += blocks;
  Export(key, blocks);
}

bool Tallies::SetShimTally(const wire::Tally& tally) {
  const std::lock_guard lock(mutex_);
  if (tally.instance() != shim_.instance()) shim_.Clear();
  shim_.set_origin("plugin");
  shim_.set_instance(tally.instance());
  bool changed = false;
  for (const auto& [key, total] : tally.counts()) {
    const bool has_room = shim_.counts().contains(key) || shim_.counts_size() < kMaxShimKeys;
    if (!IsKey(key) || !has_room) continue;
    uint64_t& known = (*shim_.mutable_counts())[key];
    if (total <= known) continue;
    Export(key, total - std::exchange(known, total));
    changed = true;
  }
  return changed;
}

std::vector<wire::Tally> Tallies::Snapshot() const {
  const std::lock_guard lock(mutex_);
  if (shim_.origin().empty()) return {own_};
  return {own_, shim_};
}

void Tallies::Export(const std::string& key, uint64_t blocks) {
  const bool is_read = key.starts_with("reads.");
  if (!is_read && !key.starts_with("repairs.")) return;
  const std::string rest = key.substr(key.find('.') + 1);
  const auto amount = static_cast<double>(blocks);
  if (rest == "no_spare") return metrics_.Count(is_read ? kReadsWithoutSpare : kNoSpare, amount);
  const size_t dot = rest.find('.');
  const std::string reason = dot == std::string::npos ? "" : rest.substr(dot + 1);
  metrics_.Count(is_read ? kReads : kRepairs, amount,
                 {{"outcome", rest.substr(0, dot)}, {"reason", reason}});
}

}  // namespace stripeline
