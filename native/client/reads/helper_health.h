#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/result.h"

namespace stripeline::client {

// Remembers failures, so that later reads do not wait for them again. A helper that has failed
// rests, twice as long each time. It must then answer a ping, for which a read waits a
// two-hundredth of that rest. Safe on any thread.
class HelperHealth {
 public:
  // An error, the one that is remembered, if `helper` is resting. Otherwise, how long to wait for a
  // ping before using it, or nothing if it needs none.
  Result<std::optional<Millis>> Admit(const std::string& helper, TimePoint now);

  // While all rest, only one is pinged at a time. This puts first the one whose turn it is.
  void PutInTurn(std::vector<std::string>& helpers);

  void NoteAnswer(const std::string& helper);
  void NoteFailure(const std::string& helper, const Error& error, TimePoint now);
  // A read waited this long in vain. Then all helpers rest, since it is unknown which are at fault.
  void NoteWaste(Clock::duration waited, const Error& error, TimePoint now);

 private:
  struct Rest {
    Error error;
    Millis length;
    TimePoint until;
    TimePoint last_failed;
  };

  std::mutex mutex_;
  std::map<std::string, Rest> by_helper_;
  std::optional<Rest> of_all_;
};

}  // namespace stripeline::client
