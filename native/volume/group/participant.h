#pragma once

#include "volume/group/head.h"
#include "volume/group/leisure.h"

namespace stripeline::volume {

using Heads = std::map<int, std::shared_ptr<Head>>;  // By data slot.

// A member's part in the batches, rebuilds and scrubs of one term.
class Participant {
 public:
  Participant(Term& term, const Heads& heads) : term_(term), heads_(heads) {}

  // Gives the value of a flow that this member computes.
  Task<Result<Reply>> Fetch(wire::volume::Route route);
  Task<Result<Reply>> Stage(Request::Stage stage, Leisure leisure);
  Task<Result<Reply>> Decide(uint64_t batch, Leisure leisure);
  // Every member has applied it, so its writes may leave the logs.
  Result<Reply> Done(const Batch& batch);

  // No batch may run beside these. Rebuild says `more` while stale regions remain.
  Task<Result<Reply>> Rebuild(Span damage);
  Task<Result<Reply>> Digest(Request::Sweep sweep);

 private:
  using Value = Result<std::shared_ptr<const Patch>>;
  using Flow = wire::volume::Flow;
  using Route = wire::volume::Route;

  Task<Value> Evaluate(const Route& route, const Flow& flow);
  Task<Value> FetchFromPeer(const Route& route, const Flow& flow);
  Task<Value> SumUp(std::vector<Task<Value>> terms, Row coefficients);
  Value LocalDeltas(const Route& route, int slot) const;
  Task<Status> AwaitOwnMoment(Millis leisure);
  Extents NextStalePieces();

  Term& term_;
  const Heads& heads_;
  // The deltas that have come here for this batch, by route and data slot.
  std::map<std::pair<uint32_t, uint32_t>, Future<Value>> fetched_;
};

}  // namespace stripeline::volume
