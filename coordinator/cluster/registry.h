#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/random.h"
#include "base/result.h"
#include "wire/coordinator.pb.h"

namespace stripeline::coordinator {

enum class Liveness {
  kAlive,
  kAwaited,  // Known only from Redis, and its first heartbeat is not yet overdue.
  kDead,
};

// By DataNode address, as NameNodeReport has them.
using RackList = google::protobuf::Map<std::string, std::string>;

struct Helper {
  wire::HelperInfo info;         // Its rack is the NameNode's, if that names one.
  std::string namenode_rack;     // Empty if it is unknown, or Hadoop's default.
  bool awaits_rack = false;      // Its DataNode has attached since the NameNode last listed it.
  std::string last_datanode_id;  // Outlasts the plugin's attachment.
  std::vector<wire::RunningRepair> running;
  std::vector<wire::JobCard> jobs;
  Liveness liveness = Liveness::kAwaited;
  uint64_t process = 0;  // Tells it from a namesake. 0 if it is unknown.
  TimePoint last_heard;
  int64_t last_heard_unix_ms = 0;
  uint64_t last_use = 0;   // Higher for a helper that was a source more recently.
  uint64_t listed_at = 0;  // The number of the last change to its place in the directory.
  std::string listing;     // That place, as an encoded DirectoryPart.
};

// The helpers that have registered, and which of them live. It logs each change. Not thread-safe.
class Registry {
 public:
  static constexpr Millis kForgetAfter = std::chrono::hours(7 * 24);

  // Names of helpers whose stored records are out of date.
  struct Changes {
    std::vector<std::string> updated;
    std::vector<std::string> forgotten;
  };

  explicit Registry(Millis helper_timeout) : helper_timeout_(helper_timeout) {}

  // kInvalidArgument for a malformed helper; kAlreadyExists if another live process, elsewhere, has
  // its name; kBusy if the registry is full and no helper is dead, to be forgotten in its place.
  Result<Changes> Hear(const wire::HeartbeatRequest& heartbeat, TimePoint now);

  // Marks silent helpers dead, and forgets those silent for kForgetAfter.
  Changes Sweep(TimePoint now);

  // Adds what a stored record knows beyond the heartbeats heard. False if it is malformed, or
  // there is no room.
  bool Restore(Helper stored, TimePoint now);

  // Takes the NameNode's racks. Each helper's setting stands where it has only the default.
  Changes Place(const RackList& racks);

  // By DataNode id, or else by name. Null if there is none.
  const Helper* FindNode(const std::string& id) const;
  void MarkUsed(const std::string& node_id);

  // Adds what has changed in the directory since `mark`.
  void TellDirectory(const wire::DirectoryMark& mark, wire::HeartbeatReply& reply) const;

  const std::map<std::string, Helper>& helpers() const { return helpers_; }

 private:
  void Relist(Helper& helper);
  Status MakeRoom(Changes& changes);
  void Forget(const std::string& name, Changes& changes);
  void BindDataNode(Helper& helper, const std::string& datanode_id, Changes& changes);

  const Millis helper_timeout_;
  std::map<std::string, Helper> helpers_;  // By name.
  std::map<std::string, std::string> names_by_datanode_;
  uint64_t uses_ = 0;
  const uint64_t directory_instance_ = FreshRandom() | 1;
  uint64_t directory_changes_ = 0;
};

}  // namespace stripeline::coordinator
