#pragma once

#include <functional>
#include <map>

#include "client/volumes/calls.h"
#include "client/volumes/messages.h"

namespace stripeline::client {

// The helpers through which volumes are found. Any one that answers will do. Safe on any thread.
class VolumeCluster {
 public:
  VolumeCluster(std::vector<std::string> helpers, TlsPtr tls)
      : calls_(std::move(tls)), helpers_(std::move(helpers)) {}

  VolumeCalls& calls() { return calls_; }
  // Of the first helper that answers. `suspect` is asked last.
  Result<std::string> AskAny(const std::string& request, Millis patience,
                             const std::string& suspect = "");
  // See EncodeLocate.
  Result<std::vector<VolumeRoutes>> Locate(const std::string& name, uint64_t id,
                                           const std::string& suspect = "");

 private:
  VolumeCalls calls_;
  std::mutex mutex_;
  std::vector<std::string> helpers_;  // Those that have failed come last.
};

// Reads and writes one volume, and follows its groups through elections. Safe on any thread.
class Volume {
 public:
  // For each block of a call. After it, a write may or may not have happened.
  static constexpr Millis kPatience{120'000};

  static Result<std::shared_ptr<Volume>> Open(std::shared_ptr<VolumeCluster> cluster,
                                              const std::string& name);
  Volume(std::shared_ptr<VolumeCluster> cluster, VolumeRoutes routes);

  uint64_t id() const { return id_; }
  const update::VolumeLayout& layout() const { return layout_; }

  // kOutOfRange, with nothing done, for a range that passes the end.
  Status Read(uint64_t offset, MutableByteView out);
  // A disk that is full refuses all of it. After other failures, `written` says how far it got.
  Status Write(uint64_t offset, ByteView data, size_t* written = nullptr);
  // Takes all that has been written out of the logs.
  Status Commit();

  // Gives the first reply without an error. `slot` names a head, and nothing the leader.
  using Encode = std::function<std::string(const GroupEpoch& to, bool unsure)>;
  Result<std::string> Ask(uint32_t group, std::optional<uint32_t> slot, bool writes,
                          const Encode& encode);

 private:
  struct Target {
    GroupEpoch to;
    std::string address;
    bool unsure = false;
  };

  Status CheckRange(uint64_t offset, uint64_t bytes) const;
  Status CheckRoom(uint64_t offset, uint64_t bytes);
  Result<VolumeReply> Access(const update::VolumeLayout::Place& place, VolumeAccess access);
  Target TargetOf(uint32_t group, std::optional<uint32_t> slot);
  Result<std::string> Try(const Target& target, bool writes, std::string request,
                          TimePoint deadline);
  void Relocate(const std::string& suspect);

  const std::shared_ptr<VolumeCluster> cluster_;
  const uint64_t id_;
  const std::string name_;
  const update::VolumeLayout layout_;

  std::mutex mutex_;
  std::vector<GroupRoute> groups_;
  std::vector<uint64_t> unsure_epochs_;  // In which a write got no answer.
  std::map<std::tuple<uint32_t, uint64_t, uint32_t>, uint32_t> moved_;  // Slots, by block.

  std::mutex locating_;
  TimePoint last_located_;
};

}  // namespace stripeline::client
