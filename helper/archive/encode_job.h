#pragma once

#include <string>

#include "helper/archive/encode_host.h"

namespace stripeline {

// Makes the blocks of one call: plans, runs, checks the parity, and installs them. It plans again
// around a replica that fails. A target that fails ends the call, since the job must see to it.
class EncodeJob {
 public:
  EncodeJob(EncodeHost& host, EncodeRequest request, ClientStream& client, TimePoint deadline);

  // Returns the last reply, unsent. By then nothing is left staged on a node that answers.
  wire::ReadReply Run();

 private:
  enum class Next { kRetry, kDone };

  Result<Next> Attempt();
  bool AddsUp(const ExecutionReport& report, const Fingerprinter& streamed) const;
  Result<Next> Avoid(const Mishap& mishap);

  EncodeHost& host_;
  EncodeRequest request_;
  EncodeTask& task_ = request_.task;
  ClientStream& client_;
  JobControl control_;
  wire::ReadReply reply_;
  std::string last_trouble_;
  int mismatches_ = 0;
};

}  // namespace stripeline
