#include "client/volumes/messages.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "base/version.h"
#include "client/reads/messages.h"

namespace stripeline::client {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;
using protozero::pbf_writer;

// The numbers of the fields.
enum DriverMessageField : uint8_t { kVolumeLink = 16 };
enum GreetingField : uint8_t { kVersion = 1, kGreetingError = 3 };
enum RequestField : uint8_t {
  kVolume = 1,
  kGroup,
  kEpoch,
  kRead = 5,
  kWrite,
  kCommit,
  kLocate = 10
};
enum AccessField : uint8_t { kBlock = 1, kSlot, kOffset, kBytes, kData, kUnsure, kProbe };
enum SearchField : uint8_t { kSearchName = 1, kSearchId };
enum CommitField : uint8_t { kResume = 1 };
enum ReplyField : uint8_t { kError = 1, kReplyData, kMoved, kMore, kVolumes };
enum ViewField : uint8_t { kSpec = 1, kGroups };
enum SpecField : uint8_t { kId = 1, kName, kSize = 4, kBlockBytes, kGroupCount, kDataUnits };
enum GroupField : uint8_t { kGroupEpoch = 2, kLeader = 4, kHeads };

bool IsNumber(const pbf_reader& message, uint32_t field) {
  return message.tag() == field && message.wire_type() == pbf_wire_type::varint;
}

bool IsBytes(const pbf_reader& message, uint32_t field) {
  return message.tag() == field && message.wire_type() == pbf_wire_type::length_delimited;
}

void Address(pbf_writer& request, const GroupEpoch& to) {
  request.add_fixed64(kVolume, to.volume);
  request.add_uint32(kGroup, to.group);
  request.add_uint64(kEpoch, to.epoch);
}

void DecodeSpec(pbf_reader spec, VolumeRoutes& volume) {
  while (spec.next()) {
    if (spec.tag() == kId && spec.wire_type() == pbf_wire_type::fixed64) {
      volume.id = spec.get_fixed64();
    } else if (IsBytes(spec, kName)) {
      volume.name = spec.get_string();
    } else if (IsNumber(spec, kSize)) {
      volume.layout.bytes = spec.get_uint64();
    } else if (IsNumber(spec, kBlockBytes)) {
      volume.layout.block_bytes = spec.get_uint64();
    } else if (IsNumber(spec, kGroupCount)) {
      volume.layout.groups = spec.get_uint32();
    } else if (IsNumber(spec, kDataUnits)) {
      volume.layout.data_units = spec.get_uint32();
    } else {
      spec.skip();
    }
  }
}

GroupRoute DecodeGroup(pbf_reader group) {
  GroupRoute route;
  while (group.next()) {
    if (IsNumber(group, kGroupEpoch)) {
      route.epoch = group.get_uint64();
    } else if (IsBytes(group, kLeader)) {
      route.leader = group.get_string();
    } else if (IsBytes(group, kHeads)) {
      route.heads.push_back(group.get_string());
    } else {
      group.skip();
    }
  }
  return route;
}

VolumeRoutes DecodeVolume(pbf_reader view) {
  VolumeRoutes volume;
  while (view.next()) {
    if (IsBytes(view, kSpec)) {
      DecodeSpec(view.get_message(), volume);
    } else if (IsBytes(view, kGroups)) {
      volume.groups.push_back(DecodeGroup(view.get_message()));
    } else {
      view.skip();
    }
  }
  const update::VolumeLayout& layout = volume.layout;
  if (layout.bytes == 0 || layout.block_bytes == 0 || layout.block_bytes > UINT32_MAX ||
      layout.data_units == 0 || layout.groups == 0 || volume.groups.size() != layout.groups) {
    throw protozero::exception();
  }
  return volume;
}

Error MalformedReply() { return {ErrorCode::kProtocol, "a helper's reply is malformed"}; }

}  // namespace

std::string EncodeVolumeGreeting() {
  std::string bytes;
  pbf_writer message(bytes);
  pbf_writer(message, kVolumeLink).add_uint32(kVersion, kProtocolVersion);
  return bytes;
}

Status DecodeVolumeGreeting(ByteView message) try {
  pbf_reader greeting(reinterpret_cast<const char*>(message.data()), message.size());
  bool has_version = false;
  while (greeting.next()) {
    if (IsBytes(greeting, kGreetingError)) return DecodeError(greeting.get_string());
    has_version = has_version || IsNumber(greeting, kVersion);
    greeting.skip();
  }
  return has_version ? Status() : MalformedReply();
} catch (const protozero::exception&) {
  return MalformedReply();
}

std::string EncodeLocate(const std::string& name, uint64_t id) {
  std::string bytes;
  pbf_writer request(bytes);
  {
    pbf_writer search(request, kLocate);
    search.add_string(kSearchName, name);
    search.add_fixed64(kSearchId, id);
  }
  return bytes;
}

std::string EncodeAccess(const GroupEpoch& to, const VolumeAccess& access) {
  std::string bytes;
  pbf_writer request(bytes);
  Address(request, to);
  {
    pbf_writer call(request, access.bytes > 0 ? kRead : kWrite);
    call.add_uint32(kBlock, access.block);
    call.add_uint32(kSlot, access.slot);
    call.add_uint64(kOffset, access.offset);
    call.add_uint32(kBytes, access.bytes);
    call.add_bytes(kData, reinterpret_cast<const char*>(access.data.data()), access.data.size());
    call.add_bool(kUnsure, access.unsure);
    if (access.probe) call.add_bool(kProbe, true);
  }
  return bytes;
}

std::string EncodeCommit(const GroupEpoch& to, bool resume) {
  std::string bytes;
  pbf_writer request(bytes);
  Address(request, to);
  pbf_writer(request, kCommit).add_bool(kResume, resume);
  return bytes;
}

Status ErrorIn(const std::string& reply) try {
  pbf_reader fields(reply);
  if (fields.next(kError, pbf_wire_type::length_delimited)) return DecodeError(fields.get_string());
  return {};
} catch (const protozero::exception&) {
  return MalformedReply();
}

Result<VolumeReply> DecodeVolumeReply(const std::string& message) try {
  SL_TRY(ErrorIn(message));
  VolumeReply reply;
  for (pbf_reader fields(message); fields.next();) {
    if (IsBytes(fields, kReplyData)) {
      reply.data = fields.get_string();
    } else if (IsNumber(fields, kMoved)) {
      reply.moved = fields.get_uint32();
    } else if (IsNumber(fields, kMore)) {
      reply.more = fields.get_uint32() != 0;
    } else if (IsBytes(fields, kVolumes)) {
      reply.volumes.push_back(DecodeVolume(fields.get_message()));
    } else {
      fields.skip();
    }
  }
  return reply;
} catch (const protozero::exception&) {
  return MalformedReply();
}

}  // namespace stripeline::client
