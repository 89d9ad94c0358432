#pragma once

#include "volume/disk/replica.h"
#include "volume/group/context.h"

namespace stripeline::volume {

// One epoch of a group, as one member lives it. There is no retrying within an epoch: any failure
// ends it, and the next election sorts out what had happened.
class Term : public std::enable_shared_from_this<Term> {
 public:
  // `on_end` is called once, unless Disown comes first.
  Term(Context& shared, std::shared_ptr<Replica> member, std::function<void(const Error&)> on_end);

  Context& context;
  Host& host;
  const std::shared_ptr<Replica> replica;
  const Geometry& geometry;
  const Config config;
  const int slot;
  const TimePoint began;
  // As far as this member has been told, which may be further than its shard needs.
  Progress progress;
  // Raised at the end, and for anything else that the parts of the term wait for.
  Signal changed;

  bool ended() const { return !outcome_.ok(); }
  // kBusy once it has ended, since a caller may then try again in the next epoch.
  const Status& outcome() const { return outcome_; }
  Error End(const Error& cause);
  void Disown() { on_end_ = nullptr; }

  // A failure ends the term.
  Task<Result<Reply>> Call(int to, Request request);
  Task<Status> CallEach(Mask slots, Request request);
  // Does not wait.
  void Tell(int to, Request request);

  // Succeeds if, at some moment after the call, no later epoch could have begun.
  Task<Status> HoldLease();

  // Appends to this member's copy of a log, and has those in `forward` do so too.
  Task<Result<Reply>> Append(Request::Append append);
  // After the end: waits until no copy changes any more.
  Task<Status> Settle();

 private:
  struct LeaseRound {
    TimePoint asked;
    int grants = 0;
  };
  Task<Status> AskForLease(std::shared_ptr<Term> self, int to, std::shared_ptr<LeaseRound> round);
  static Task<Status> Deliver(std::shared_ptr<Term> self, int to, Request request);
  Task<Result<Reply>> AppendHere(const Request::Append& append);

  std::function<void(const Error&)> on_end_;
  Status outcome_;
  TimePoint lease_end_;
  TimePoint next_lease_round_;
  int appending_ = 0;
};

// The requests that take `append` to `holders`, so that it enters each other rack once.
std::vector<std::pair<int, Request>> FanOut(const Config& config, int from, Mask holders,
                                            const Request::Append& append);

}  // namespace stripeline::volume
