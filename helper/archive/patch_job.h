#pragma once

#include "helper/archive/encode_host.h"

namespace stripeline {

// Makes the blocks of a call that has a patch: plans, runs, checks the deltas, and installs them.
// It plans again around a replica of the batch that fails. Any other failure ends the call.
class PatchJob {
 public:
  PatchJob(EncodeHost& host, EncodeRequest request, ClientStream& client, TimePoint deadline);

  // Returns the last reply, unsent. By then nothing is left staged on a node that answers.
  wire::ReadReply Run();

 private:
  Status CheckTargets();
  // Returns whether the blocks are installed. If not, another attempt may do it.
  Result<bool> Attempt();
  bool AddsUp(const ExecutionReport& report) const;
  Result<bool> Avoid(const Mishap& mishap);
  void NoteCosts(const ExecutionReport& report, uint64_t planned_cross_rack_bytes);

  EncodeHost& host_;
  const EncodeRequest request_;
  PatchTask task_;
  ClientStream& client_;
  JobControl control_;
  wire::ReadReply reply_;
  int mismatches_ = 0;
};

}  // namespace stripeline
