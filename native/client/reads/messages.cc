#include "client/reads/messages.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <span>

#include "base/version.h"

namespace stripeline::client {
namespace {

using protozero::pbf_wire_type;
using protozero::tag_and_type;

// The numbers of the fields. The helper's tests hold them to the .proto files.
enum DriverMessageField : uint8_t { kReadCall = 14, kEncodeCall };
enum CallField : uint8_t { kVersion = 1, kGroup, kSources, kIndex, kOffset, kBytes, kDeadline };
enum GroupField : uint8_t { kStore = 1, kPool, kId, kGeneration, kCode, kCellBytes, kDataBytes };
enum SourceField : uint8_t { kSourceIndex = 1, kNode, kRack, kToken };
enum ReplyField : uint8_t { kDone = 1, kAttempt, kError, kDisputed };
enum ErrorField : uint8_t { kErrorCode = 1, kErrorMessage };

template <typename Fill>
std::string EncodeCall(Fill fill) {
  std::string bytes;
  protozero::pbf_writer message(bytes);
  {
    protozero::pbf_writer call(message, kReadCall);
    call.add_uint32(kVersion, kProtocolVersion);
    fill(call);
  }
  return bytes;
}

void AddGroup(protozero::pbf_writer& call, const stripeline_group& group) {
  protozero::pbf_writer message(call, kGroup);
  message.add_string(kStore, group.store);
  message.add_string(kPool, group.pool);
  message.add_int64(kId, group.id);
  message.add_uint64(kGeneration, group.generation);
  message.add_string(kCode, group.code);
  message.add_uint64(kCellBytes, group.cell_bytes);
  message.add_uint64(kDataBytes, group.data_bytes);
}

void AddSource(protozero::pbf_writer& call, const stripeline_block& block) {
  protozero::pbf_writer message(call, kSources);
  message.add_uint32(kSourceIndex, block.index);
  message.add_string(kNode, block.node);
  if (block.rack != nullptr) message.add_string(kRack, block.rack);
  if (block.token_bytes > 0)
    message.add_bytes(kToken, static_cast<const char*>(block.token), block.token_bytes);
}

}  // namespace

Error DecodeError(std::string_view bytes) {
  protozero::pbf_reader message(bytes.data(), bytes.size());
  Error error{ErrorCode::kProtocol};
  while (message.next()) {
    if (message.tag_and_type() == tag_and_type(kErrorCode, pbf_wire_type::varint)) {
      const uint32_t code = message.get_uint32();
      if (code > 0 && code <= static_cast<uint32_t>(kLastErrorCode))
        error.code = static_cast<ErrorCode>(code);
    } else if (message.tag_and_type() ==
               tag_and_type(kErrorMessage, pbf_wire_type::length_delimited)) {
      error.message = message.get_string();
    } else {
      message.skip();
    }
  }
  return error;
}

std::string EncodePing() {
  return EncodeCall([](protozero::pbf_writer& /*call*/) {});
}

std::string EncodeRead(const stripeline_group& group, uint32_t index, uint64_t offset,
                       uint64_t bytes, Millis deadline) {
  return EncodeCall([&](protozero::pbf_writer& call) {
    AddGroup(call, group);
    for (const stripeline_block& block : std::span(group.blocks, group.block_count))
      AddSource(call, block);
    call.add_uint32(kIndex, index);
    call.add_uint64(kOffset, offset);
    call.add_uint64(kBytes, bytes);
    call.add_uint32(kDeadline, static_cast<uint32_t>(deadline.count()));
  });
}

std::string WrapEncodeCall(const std::string& call) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_bytes(kEncodeCall, call);
  return bytes;
}

std::string WrapReadCall(const std::string& call) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_bytes(kReadCall, call);
  return bytes;
}

Result<ReadReply> DecodeReply(ByteView message) {
  ReadReply reply{.message = {message.begin(), message.end()}};
  try {
    protozero::pbf_reader fields(reinterpret_cast<const char*>(message.data()), message.size());
    while (fields.next()) {
      switch (fields.tag_and_type()) {
        case tag_and_type(kDone, pbf_wire_type::varint):
          reply.done = fields.get_uint32() != 0;
          break;
        case tag_and_type(kAttempt, pbf_wire_type::varint):
          reply.attempt = fields.get_uint32();
          break;
        case tag_and_type(kError, pbf_wire_type::length_delimited):
          reply.error = DecodeError(fields.get_string());
          break;
        case tag_and_type(kDisputed, pbf_wire_type::varint):
          reply.disputed = fields.get_uint32() != 0;
          break;
        default:
          fields.skip();
      }
    }
  } catch (const protozero::exception&) {
    return MakeError(ErrorCode::kProtocol, "a helper's reply is malformed");
  }
  return reply;
}

}  // namespace stripeline::client
