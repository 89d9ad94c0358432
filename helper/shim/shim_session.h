#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "helper/repair/repair_service.h"
#include "helper/shim/hdfs_store.h"
#include "helper/shim/qfs_store.h"
#include "helper/shim/shim_link.h"

namespace stripeline {

// What all shims on a node share.
struct ShimHost {
  Identity& identity;
  HdfsStore& hdfs;
  QfsStore& qfs;
  RepairService& repairs;
  HeldLedger& ledger;
  Tallies& tallies;
  CoordinatorLink& coordinator;
  Millis stall_timeout;
  bool has_tls;
  std::mutex datanode_seat;  // Held by the session of the one attached DataNode.
};

// Serves one shim's calls, as local.proto lays down.
class ShimSession {
 public:
  ShimSession(ShimHost& host, std::shared_ptr<ShimLink> link)
      : host_(host), link_(std::move(link)) {}

  // Returns once the connection has ended, and the shim's repairs are cancelled.
  void Run();

 private:
  Status Greet();
  Status Accept(const wire::Hello& hello);
  // Whether our connections would be less protected than the DataNode's own.
  bool IsExposed(const wire::Hello& hello) const;
  Status Serve();
  Status AnswerPing(const wire::ShimMessage& message);
  void StartRepair(uint64_t call, const wire::RepairRequest& request);
  void TellHeld(const HeldLedger::Records& records);
  void Leave();

  ShimHost& host_;
  const std::shared_ptr<ShimLink> link_;
  std::unique_lock<std::mutex> seat_;
  std::optional<uint64_t> subscription_;
  std::map<uint64_t, std::weak_ptr<JobControl>> repairs_;  // By call.
};

}  // namespace stripeline
