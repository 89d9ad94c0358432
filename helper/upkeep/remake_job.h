#pragma once

#include "helper/archive/encode_host.h"
#include "helper/archive/job_board.h"
#include "helper/repair/repair_planner.h"

namespace stripeline {

// Makes a block that is not lost anew from its peers, for a rehearsal, an evacuation or a fix. It
// is planned as a repair is, but gives way to repairs, and holds no group, since the caller may
// have named a wrong code. It plans again around a source that fails.
class RemakeJob {
 public:
  RemakeJob(EncodeHost& host, RepairPlanner& planner, const wire::EncodeCall& call,
            EncodeRequest request, ClientStream& client, TimePoint deadline);

  // Returns the last reply, unsent. By then nothing is left staged on a node that answers.
  wire::ReadReply Run(JobBoard& board);

 private:
  using Digests = std::map<uint32_t, Digest>;

  Status Remake();
  // Fetches what the original's stored checksums come to.
  Status HearOriginal(const Holder& original);
  // Returns whether the work is done.
  Result<bool> Attempt();
  wire::PlanRepairRequest PlanRequest() const;
  ExecutionOrder Order(Plan plan);
  // Returns whether the result is right. An error if no other attempt could be.
  Result<bool> Judge(Digests digests);
  Result<bool> Avoid(const Mishap& mishap);

  EncodeHost& host_;
  RepairPlanner& planner_;
  const wire::EncodeCall& call_;
  const EncodeRequest request_;
  const Target& target_ = request_.task.targets.front();
  ClientStream& client_;
  JobControl control_;
  const uint64_t fingerprint_seed_ = FreshRandom();
  RepairTask task_;
  std::optional<Digests> original_;
  bool has_good_token_ = false;  // Until then, nothing of the call reaches the history.
  int mismatches_ = 0;
  wire::ReadReply reply_;
  wire::RepairRecord& record_ = *reply_.mutable_record();
};

}  // namespace stripeline
