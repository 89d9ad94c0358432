#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "coordinator/office.h"

namespace stripeline::coordinator {

// Whether this coordinator is the active one. It is so at first, with term 0, until Redis shows
// another. Safe on any thread.
class Seat {
 public:
  struct Tenure {
    std::shared_ptr<Office> office;  // Null while it stands by.
    uint64_t term = 0;
    TimePoint lease_end;
    std::string rival;  // The active one, if that is another and is known.
  };

  explicit Seat(std::function<std::shared_ptr<Office>()> make_office)
      : make_office_(std::move(make_office)), tenure_{make_office_()} {}

  Tenure tenure() const;
  // kUnavailable while it stands by. Callers know a standby by that, so no other refusal has it.
  Result<Tenure> Active() const;

  // `stored` is restored before any call sees a new office.
  void Take(uint64_t term, TimePoint lease_end, const Records& stored);
  void Renew(TimePoint lease_end);
  void StandBy(const std::string& rival);
  // A helper has been answered in this term. If that is later than ours, ours is over.
  void HearOf(uint64_t term);
  uint64_t highest_term() const;

 private:
  const std::function<std::shared_ptr<Office>()> make_office_;
  mutable std::mutex mutex_;
  Tenure tenure_;
  uint64_t highest_term_ = 0;
};

}  // namespace stripeline::coordinator
