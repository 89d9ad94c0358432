#pragma once

#include "volume/disk/log_copy.h"
#include "volume/disk/shard_file.h"
#include "volume/group/eviction.h"
#include "volume/group/peers.h"
#include "volume/placement.h"

namespace stripeline::probe {

// The ways of updating that the benchmarks compare Stripeline's with.
enum class Baseline {
  kReplication,  // Copies in the log, as Stripeline has. Each holder later overwrites its own
                 // block.
  kInPlace,      // The data and every parity are overwritten before the answer.
  kParityLog,    // The data is overwritten, and each parity logs the delta.
  kParix,        // The same, but each logs the new bytes, and the old ones the first time.
};

// One node of one fixed volume. It takes the product's requests from clients, and uses its log, its
// files and its links. Like the product, it answers once all that a write has touched is synced. It
// has no elections and no redo log, and so does less work than a safe version would.
class BaselineNode {
 public:
  BaselineNode(volume::Host& host, Baseline scheme, volume::Geometry geometry,
               const volume::Members& helpers);

  Task<Status> Start();
  Task<Result<volume::Reply>> Handle(volume::Request request);

 private:
  using Request = volume::Request;
  using Reply = volume::Reply;
  using Patch = volume::Patch;

  struct Shard {
    Shard(Executor& executor, std::unique_ptr<volume::File> opened, uint64_t bytes)
        : file(std::move(opened)), pages(*file, bytes), lock(executor, 1) {}
    std::unique_ptr<volume::File> file;
    volume::ShardFile pages;
    Semaphore lock;
  };

  // What a holder or parity has logged for one data slot since its head last had that applied.
  struct Round {
    std::unique_ptr<volume::LogCopy> latest;
    std::unique_ptr<volume::LogCopy> original;
    std::vector<volume::WriteLog::RecordPtr> deltas;
  };

  struct Head {
    explicit Head(Executor& executor) : writing(executor, 1), applying(executor, 1) {}
    Semaphore writing;
    Semaphore applying;
    uint64_t round = 0;
    uint64_t logged_bytes = 0;
    update::WriteIndex<bool> written;  // In this round.
  };

  struct Group {
    volume::Config config;
    int slot = -1;
    std::map<int, Shard> shards;  // By slot.
    std::map<std::pair<int, uint64_t>, Round> rounds;
    std::optional<Head> head;
  };

  Status CreateFiles();
  Reply Locate() const;
  volume::Mask Followers(const Group& group, int slot) const;
  Task<Result<Reply>> Call(const Group& group, int to, Request request);
  Task<Status> CallEach(const Group& group, volume::Mask slots, const Request& request);

  Task<Result<Reply>> Read(Group& group, Request::Access access);
  Task<Result<Reply>> Write(Group& group, Request::Access access);
  Task<Status> EndRound(Group& group, bool waits);
  Task<Status> ApplyRound(Group& group, uint64_t round, Semaphore::Permit permit);
  Task<Result<Reply>> Append(Group& group, Request::Append append);
  Task<Result<Reply>> Apply(Group& group, Request::Cut cut);
  Task<Result<Reply>> Scrub(Group& group);
  Task<Result<Reply>> Digest(Group& group, Request::Sweep sweep);

  Task<Result<Patch>> Load(Shard& shard, volume::Extents extents);
  Task<Status> Add(Shard& shard, uint8_t coefficient, Patch delta);
  Task<Status> Overwrite(Shard& shard, Patch bytes);

  volume::Host& host_;
  const Baseline scheme_;
  const volume::Geometry geometry_;
  const volume::SlotLimits limits_;
  volume::WriteLog log_;
  volume::Peers peers_;
  std::deque<Group> groups_;
  uint64_t sequence_ = 0;
};

}  // namespace stripeline::probe
