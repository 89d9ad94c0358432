#pragma once

#include "volume/group/term.h"

namespace stripeline::volume {

// A member's part in other members' elections, and in its own. Each step is durable before it is
// answered, and is refused once a later epoch has been promised.
class Voter {
 public:
  Voter(Context& context, std::shared_ptr<Replica> replica);

  // The last term, which a promise ends.
  void Follow(std::shared_ptr<Term> term) { term_ = std::move(term); }
  // It takes no further step.
  void Dismiss() { dismissed_ = true; }
  // Whom it last promised.
  const Member& candidate() const { return candidate_; }
  void GrantLease(uint64_t node) { leases_[node] = context_.host.Now() + kLease; }

  Task<Result<Reply>> Canvass(uint64_t epoch, Request::Canvass canvass);
  // Makes its copy of a log whole, and gives the dirty regions. Or it becomes a witness.
  Task<Result<Reply>> Align(uint64_t epoch, Request::Align align);
  Result<Reply> ListLog(uint64_t epoch, const Span& from) const;
  Task<Result<Reply>> ReadLog(uint64_t epoch, Span span);
  Task<Result<Reply>> Accept(uint64_t epoch, Config config);
  Status CheckPromised(uint64_t epoch) const;

 private:
  Task<Status> Pull(LogCopy& copy, uint64_t cut, Member source, Request request);

  Context& context_;
  const std::shared_ptr<Replica> replica_;
  std::shared_ptr<Term> term_;
  Member candidate_;
  bool dismissed_ = false;
  std::map<uint64_t, TimePoint> leases_;  // Their ends, by node.
};

}  // namespace stripeline::volume
