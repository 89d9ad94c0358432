#pragma once

#include "helper/archive/encode_host.h"

namespace stripeline {

// Judges every replica of one group by its fingerprint. It changes nothing and holds no group,
// since the caller may have named a wrong code.
class VerifyJob {
 public:
  VerifyJob(EncodeHost& host, EncodeRequest request, ClientStream& client, TimePoint deadline);

  // Returns the last reply, unsent. It leaves out replicas whose helper is not known.
  wire::ReadReply Run();

 private:
  // Returns whether all that are left have been read.
  Result<bool> Attempt();
  Status LeaveOut(const Mishap& mishap);
  void Judge(std::map<uint32_t, Digest> digests);
  wire::ReplicaVerdict& AddVerdict(const Holder& replica, wire::ReplicaVerdict::State state);

  EncodeHost& host_;
  const EncodeRequest request_;
  const Group& group_ = request_.task.group;
  ClientStream& client_;
  JobControl control_;
  std::vector<Holder> replicas_ = request_.Holders();
  wire::ReadReply reply_;
};

}  // namespace stripeline
