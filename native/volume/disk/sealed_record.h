#pragma once

#include "volume/host.h"

namespace stripeline::volume {

// A small record at the start of a file that is replaced in one step and one sync. It has four
// places, written in pairs: a torn write leaves the other pair, and a rotten place its twin.
//
//   u8 version (1)   3 zeros   u32 length   u64 serial   u32 CRC32C of the rest   the record
class SealedRecord {
 public:
  static constexpr uint64_t kPlaceBytes = 64 * kKiB;
  static constexpr uint64_t kFileBytes = 4 * kPlaceBytes;

  explicit SealedRecord(File& file) : file_(file) {}

  // Both block. kNotFound if there is no sound record; kProtocol if a later release wrote it.
  Status Load(google::protobuf::MessageLite& record);
  Status Save(const std::string& record);

 private:
  File& file_;
  uint64_t serial_ = 0;
};

// kProtocol, naming `what`. Only a sound CRC tells a later version from rot, so every version of a
// format in this folder must keep the fields up to its first CRC, and what that covers.
Error FromLaterRelease(std::string_view what, int version);
// The same, for what passes its checksum and still makes no sense.
Error MalformedFile(std::string_view what);

}  // namespace stripeline::volume
