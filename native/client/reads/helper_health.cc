#include "client/reads/helper_health.h"

#include <algorithm>

namespace stripeline::client {
namespace {

constexpr Millis kShortestRest{1000};
constexpr Millis kLongestRest{120'000};
constexpr Millis kLongestRestOfAll{60'000};
constexpr int kRestPerPing = 200;
constexpr int kRestPerWaste = 20;
constexpr size_t kMaxHelpers = 10'000;

}  // namespace

Result<std::optional<Millis>> HelperHealth::Admit(const std::string& helper, TimePoint now) {
  const std::lock_guard lock(mutex_);
  const auto found = by_helper_.find(helper);
  Rest* const own = found == by_helper_.end() ? nullptr : &found->second;
  Rest* const common = of_all_ ? &*of_all_ : nullptr;
  for (const Rest* rest : {own, common}) {
    if (rest != nullptr && now < rest->until) return rest->error.Within("not long ago");
  }
  // The next rest begins now, so that only one of many threads tries.
  std::optional<Millis> ping;
  for (const auto& [rest, longest] :
       {std::pair(own, kLongestRest), std::pair(common, kLongestRestOfAll)}) {
    if (rest == nullptr) continue;
    ping = std::max(ping.value_or(Millis(0)), rest->length / kRestPerPing);
    rest->length = std::min(2 * rest->length, longest);
    rest->until = now + rest->length;
  }
  return ping;
}

void HelperHealth::PutInTurn(std::vector<std::string>& helpers) {
  const std::lock_guard lock(mutex_);
  if (!of_all_) return;
  std::ranges::stable_sort(helpers, {}, [this](const std::string& helper) {
    const auto rest = by_helper_.find(helper);
    return rest == by_helper_.end() ? TimePoint() : rest->second.last_failed;
  });
}

void HelperHealth::NoteAnswer(const std::string& helper) {
  const std::lock_guard lock(mutex_);
  by_helper_.erase(helper);
  of_all_.reset();
}

void HelperHealth::NoteFailure(const std::string& helper, const Error& error, TimePoint now) {
  const std::lock_guard lock(mutex_);
  if (by_helper_.size() >= kMaxHelpers) by_helper_.erase(by_helper_.begin());
  Rest& rest =
      by_helper_.try_emplace(helper, Rest{error, kShortestRest, now + kShortestRest}).first->second;
  rest.error = error;
  rest.last_failed = now;
}

void HelperHealth::NoteWaste(Clock::duration waited, const Error& error, TimePoint now) {
  const Millis length = std::clamp(std::chrono::ceil<Millis>(kRestPerWaste * waited), kShortestRest,
                                   kLongestRestOfAll);
  const std::lock_guard lock(mutex_);
  of_all_ = {error, length, now + length};
}

}  // namespace stripeline::client
