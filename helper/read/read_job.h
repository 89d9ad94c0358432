#pragma once

#include <list>
#include <optional>
#include <set>

#include "helper/driver/exclusions.h"
#include "helper/driver/execution.h"
#include "helper/read/client_stream.h"
#include "helper/read/read_request.h"
#include "helper/read/read_settings.h"
#include "helper/repair/group_hold.h"
#include "helper/repair/result_check.h"
#include "helper/repair/silent_nodes.h"

namespace stripeline {

// What all reads that a node drives share.
struct ReadHost {
  ReadSettings settings;
  uint32_t slice_bytes;
  const DriverHost driver;
  HeldLedger& ledger;
  Metrics& metrics;
  const std::atomic<bool>& switched_off;
  SilentNodes slow_nodes;
};

// Gives one client one range: plans, runs and cross-checks, and plans again around whatever fails
// or lags. It obeys holds but never makes one, since the client may have named a wrong code.
class ReadJob {
 public:
  ReadJob(ReadHost& host, ReadRequest request, ClientStream& client, TimePoint deadline);

  // Returns the last reply, unsent. The destructor waits for the nodes, so that the client need
  // not.
  wire::ReadReply Run();

  // Of a read that succeeded.
  bool rebuilt() const { return rebuilt_; }
  bool had_spare() const { return had_spare_; }

 private:
  enum class Next { kRetry, kDone };

  Result<Next> Attempt();
  bool StockCanDoIt() const;
  RepairTask NextTask() const;
  Result<Next> Execute(const RepairTask& task, const Plan& plan);
  // Nothing if the plan should go on without them.
  Result<std::optional<Next>> HandleAbsent(const std::vector<Mishap>& absent,
                                           const RepairTask& task, const Plan& plan);
  void Avoid(const Mishap& mishap);
  Result<Next> Judge(const RepairTask& task, const ResultCheck& check);
  Result<Next> AskEveryoneOrRefuse(std::string finding);
  Next DiscardResult();
  Status Dispute();
  wire::ReadReply Progress() const;

  ReadHost& host_;
  const ReadRequest request_;
  ClientStream& client_;
  JobControl control_;
  GroupHold hold_;
  std::list<Execution> executions_;    // One for each attempt that was planned.
  std::optional<Fingerprinter> sent_;  // Of the bytes that this attempt has given the client.
  uint64_t sent_bytes_ = 0;

  Exclusions exclusions_;
  std::set<std::string> lagging_nodes_;
  Indices wrong_blocks_;
  size_t mismatches_ = 0;
  std::string last_trouble_;
  bool asks_everyone_ = false;
  bool met_busy_node_ = false;
  bool disputed_ = false;
  Indices parties_;  // Blocks that disagreed, with none named as wrong.
  bool rebuilt_ = false;
  bool had_spare_ = false;
};

}  // namespace stripeline
