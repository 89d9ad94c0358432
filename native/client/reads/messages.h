// read.proto's messages, without the protobuf library, which is too large to load into others'
// JVMs.
#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/result.h"
#include "client/stripeline.h"

namespace stripeline::client {

struct ReadReply {
  bool done = false;
  uint32_t attempt = 0;
  std::optional<Error> error;
  bool disputed = false;
  std::string message;  // As it came.
};

// These give a DriverMessage. The texts of `group` are not null, but for the racks.
std::string EncodePing();
std::string EncodeRead(const stripeline_group& group, uint32_t index, uint64_t offset,
                       uint64_t bytes, Millis deadline);
// `call` is an EncodeCall of archive.proto.
std::string WrapEncodeCall(const std::string& call);
// The same for a ReadCall.
std::string WrapReadCall(const std::string& call);

Result<ReadReply> DecodeReply(ByteView message);

// An Error of task.proto. It throws protozero's exception if that is malformed.
Error DecodeError(std::string_view bytes);

}  // namespace stripeline::client
