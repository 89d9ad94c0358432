#include "helper/read/read_request.h"

#include <algorithm>

#include "wire/convert.h"
#include "wire/reads.h"

namespace stripeline {
namespace {

constexpr size_t kMaxSourceNameBytes = 256;

Status CheckIndex(const Code& code, uint32_t index) {
  if (index < static_cast<uint32_t>(code.units())) return {};
  return MakeError(ErrorCode::kInvalidArgument, "{} has blocks 0 to {}, but no block {}",
                   code.name(), code.units() - 1, index);
}

Status CheckRange(const wire::ReadCall& call, const Group& group) {
  const Code& code = group.stripe.code();
  SL_TRY(CheckIndex(code, call.index()));
  if (group.id > std::numeric_limits<int64_t>::max() - code.units()) {
    return MakeError(ErrorCode::kInvalidArgument, "the ids of group {} overflow", group.id);
  }
  const uint64_t block_bytes = group.stripe.BlockBytes(static_cast<int>(call.index()));
  if (call.offset() > block_bytes || call.bytes() > block_bytes - call.offset()) {
    return MakeError(ErrorCode::kOutOfRange,
                     "{} bytes at offset {} pass the end of block {}, which has {}", call.bytes(),
                     call.offset(), call.index(), block_bytes);
  }
  if (call.bytes() == 0 || call.bytes() > kMaxReadBytes) {
    return MakeError(ErrorCode::kInvalidArgument, "a call reads 1 to {} bytes, not {}",
                     kMaxReadBytes, call.bytes());
  }
  return {};
}

Status CheckSources(const wire::ReadCall& call, const Code& code) {
  if (static_cast<size_t>(call.sources_size()) > kMaxReadSources) {
    return MakeError(ErrorCode::kInvalidArgument, "{} sources are more than the limit of {}",
                     call.sources_size(), kMaxReadSources);
  }
  for (const wire::ReadSource& source : call.sources()) {
    SL_TRY(CheckIndex(code, source.index()));
    if (std::max(source.node().size(), source.rack().size()) > kMaxSourceNameBytes ||
        source.token().size() > kMaxTokenBytes) {
      return MakeError(ErrorCode::kInvalidArgument,
                       "block {} has a name over {} bytes, or a token over {}", source.index(),
                       kMaxSourceNameBytes, kMaxTokenBytes);
    }
  }
  return {};
}

}  // namespace

Result<ReadRequest> ReadRequest::Make(const wire::ReadCall& call, const Identity& identity,
                                      const Directory& directory) {
  SL_ASSIGN(Group group, Decode(call.group()));
  SL_TRY(CheckRange(call, group));
  SL_TRY(CheckSources(call, group.stripe.code()));

  ReadRequest request{{.group = std::move(group),
                       .targets = {{static_cast<int>(call.index()), identity.name()}},
                       .resume_offset = call.offset(),
                       .end_offset = call.offset() + call.bytes()}};
  RepairTask& task = request.task;
  const std::string own_address = identity.address().ToString();
  for (const wire::ReadSource& source : call.sources()) {
    const bool here = identity.AnswersTo(source.node());
    const std::optional<std::string> address =
        here ? own_address : directory.AddressOf(source.node());
    if (!address) {
      ++request.unknown_nodes;
      continue;
    }
    const int index = static_cast<int>(source.index());
    if (!task.group.stripe.Stores(index)) continue;
    task.survivors.insert(here ? task.survivors.begin() : task.survivors.end(),
                          {index, source.node()});
    if (here) task.targets.front().node = source.node();
    if (!source.rack().empty()) request.topology.hosts[source.node()].rack = source.rack();
    request.addresses[source.node()] = *address;
    request.tokens.try_emplace(task.group.Block(index).id, source.token());
  }
  request.addresses[task.targets.front().node] = own_address;
  return request;
}

}  // namespace stripeline
