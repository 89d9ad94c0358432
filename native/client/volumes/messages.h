// The few messages of volume.proto that a client needs, without the protobuf library.
#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
#include "update/volume_layout.h"

namespace stripeline::client {

struct GroupRoute {
  uint64_t epoch = 0;
  std::string leader;
  std::vector<std::string> heads;
};

struct VolumeRoutes {
  uint64_t id = 0;
  std::string name;
  update::VolumeLayout layout;
  std::vector<GroupRoute> groups;
};

struct VolumeReply {
  std::string data;
  uint32_t moved = 0;
  bool more = false;
  std::vector<VolumeRoutes> volumes;
};

// Where a request is going.
struct GroupEpoch {
  uint64_t volume = 0;
  uint32_t group = 0;
  uint64_t epoch = 0;
};

struct VolumeAccess {
  uint32_t block = 0;
  uint32_t slot = 0;
  uint64_t offset = 0;
  uint32_t bytes = 0;  // To read.
  ByteView data;       // To write.
  bool unsure = false;
  bool probe = false;  // It only asks whether a write would find room.
};

std::string EncodeVolumeGreeting();
Status DecodeVolumeGreeting(ByteView message);

// With neither a name nor an id, it asks for all volumes.
std::string EncodeLocate(const std::string& name, uint64_t id);
std::string EncodeAccess(const GroupEpoch& to, const VolumeAccess& access);
std::string EncodeCommit(const GroupEpoch& to, bool resume);
// Both give the reply's error as an error.
Status ErrorIn(const std::string& reply);
Result<VolumeReply> DecodeVolumeReply(const std::string& message);

}  // namespace stripeline::client
