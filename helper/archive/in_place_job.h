#pragma once

#include "helper/archive/encode_host.h"

namespace stripeline {

// Encodes a stripe of whole blocks, rebuilds some of them, or copies one. Each result is installed
// only if its fingerprint is right. It plans again around a source that fails or is wrong. A target
// that fails ends the call, since the caller must choose another.
class InPlaceJob {
 public:
  // `request` has `in_place`.
  InPlaceJob(EncodeHost& host, EncodeRequest request, ClientStream& client, TimePoint deadline);

  // Returns the last reply, unsent. By then nothing is left staged on a node that answers.
  wire::ReadReply Run();

 private:
  using Work = EncodeRequest::InPlace::Work;
  using Digests = std::map<uint32_t, Digest>;

  // Returns whether the blocks are installed.
  Result<bool> Attempt();
  RepairTask StripeTask() const;
  Result<Plan> NextPlan() const;
  bool IsRight(Digests& digests) const;
  Result<bool> Distrust(Digests& digests);
  Result<bool> Avoid(const Mishap& mishap);
  Result<bool> Install(Execution& execution, Digests& digests);

  EncodeHost& host_;
  EncodeRequest request_;
  EncodeTask& task_ = request_.task;
  const EncodeRequest::InPlace& order_;
  ClientStream& client_;
  JobControl control_;
  wire::ReadReply reply_;
  std::string last_trouble_;
  size_t mismatches_ = 0;
};

}  // namespace stripeline
