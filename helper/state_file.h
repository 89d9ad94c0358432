// The files in `state_dir`, and manifests: a version byte, a big-endian CRC32C of the rest, and a
// message.
#pragma once

#include <google/protobuf/message_lite.h>

#include "base/result.h"

namespace stripeline {

std::string ToVersionedFile(uint8_t version, const google::protobuf::MessageLite& message);
// False if `content` is damaged, or of another version.
bool ParseVersionedFile(uint8_t version, const std::string& content,
                        google::protobuf::MessageLite& message);

// These two are for `state_dir`. A missing file leaves `message` empty.
Status ReadStateFile(const std::string& path, google::protobuf::MessageLite& message);
// After a power loss the file has the old message or the new.
Status WriteStateFile(const std::string& path, const google::protobuf::MessageLite& message);

}  // namespace stripeline
