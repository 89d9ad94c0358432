#pragma once

#include <set>

#include "volume/group/group.h"

namespace stripeline::volume {

// The volume engine of one helper: its groups, and the log that they share. Stop the host's
// executor before destroying it.
class Node {
 public:
  static constexpr size_t kMaxGroups = 2048;

  explicit Node(Host& host);

  // Reads the disk. Until that has succeeded, every request fails.
  Task<Status> Start();
  Task<Result<Reply>> Handle(Request request);

  uint64_t log_bytes() const { return context_.log.live_bytes(); }

 private:
  using Key = std::pair<uint64_t, uint32_t>;  // A volume's id, and a group.

  Status Load(std::vector<std::shared_ptr<Replica>>& replicas,
              std::vector<std::shared_ptr<Replica>>& changed);
  void Adopt(std::shared_ptr<Replica> replica);
  Task<Result<Reply>> Join(Request request);
  Task<Result<Reply>> Forget(uint64_t volume);
  Task<Status> Depart(std::shared_ptr<Group> group, Group::Departure departure);
  Task<Status> Erase(Key key);
  Reply Describe(const Request::Search& search) const;
  Result<Reply> AnswerWithoutGroup(const Request& request) const;

  Task<Status> KeepUp();
  Task<Status> MeasureDisk();
  Task<Status> MakeRoom();

  Host& host_;
  Context context_;
  std::map<Key, std::shared_ptr<Group>> groups_;
  std::set<uint64_t> removed_;
  Semaphore changing_;  // The set of groups.
  Semaphore creating_;
  bool started_ = false;
};

}  // namespace stripeline::volume
