#include "helper/archive/encode_request.h"

#include <bit>
#include <limits>
#include <set>

#include "base/contains.h"
#include "wire/convert.h"
#include "wire/reads.h"

namespace stripeline {
namespace {

constexpr size_t kMaxNameBytes = 256;
constexpr uint32_t kMaxNewChunkBytes = 64 * kKiB;  // Every piece that is written is a multiple.
constexpr size_t kMaxReplicasUsed = 8;
constexpr uint64_t kLeastBytesPerSecond = 100'000;
constexpr uint64_t kMostBytesPerSecond = 1024 * kGiB;

Error Invalid(std::string message) { return {ErrorCode::kInvalidArgument, std::move(message)}; }

Status CheckNumbers(const wire::EncodeCall& call) {
  const uint32_t chunk = call.checksum_chunk_bytes();
  if (call.checksum_type() > static_cast<uint32_t>(ChecksumLayout::Type::kCrc32c) ||
      !std::has_single_bit(chunk) || chunk > kMaxNewChunkBytes ||
      call.group().cell_bytes() % chunk != 0) {
    return Invalid(fmt::format(
        "cannot write checksums of type {} for every {} bytes; set dfs.bytes-per-checksum to 512",
        call.checksum_type(), chunk));
  }
  if (call.streamed().bytes() > kMaxReadBytes) {
    return Invalid(fmt::format("a call streams at most {} bytes", kMaxReadBytes));
  }
  const uint64_t cap = call.bytes_per_second();
  if (cap != 0 && (cap < kLeastBytesPerSecond || cap > kMostBytesPerSecond)) {
    return Invalid(
        fmt::format("a cap is {} to {} bytes a second", kLeastBytesPerSecond, kMostBytesPerSecond));
  }
  return {};
}

Result<PatchTask> PatchOf(const wire::EncodeCall::Patch& message, const EncodeTask& task) {
  PatchTask patch{.base = task.group,
                  .group = task.group,
                  .skipped_bytes = task.skipped_bytes,
                  .targets = task.targets};
  patch.base.id = message.base_id();
  patch.base.generation = message.base_generation();
  for (const wire::EncodeCall::Range& change : message.changes()) {
    patch.changes.push_back({change.offset(), change.bytes()});
  }
  if (task.streamed || task.sources.size() != (patch.changes.empty() ? 0U : 1U)) {
    return Invalid("a patch streams nothing, and has one source if it changes anything");
  }
  const int64_t last_id = std::numeric_limits<int64_t>::max() - task.group.stripe.code().units();
  if (std::max(patch.base.id, patch.group.id) > last_id) return Invalid("an id is too large");
  if (!task.sources.empty()) patch.batch = task.sources.front();
  SL_TRY(ValidateTask(patch));
  return patch;
}

}  // namespace

Result<EncodeRequest> EncodeRequest::Make(const wire::EncodeCall& call, const Identity& identity,
                                          const Directory& directory) {
  SL_ASSIGN(Group group, Decode(call.group()));
  SL_TRY(CheckNumbers(call));
  EncodeRequest request{.task = {.group = std::move(group), .skipped_bytes = call.skipped_bytes()},
                        .layout = {static_cast<ChecksumLayout::Type>(call.checksum_type()),
                                   call.checksum_chunk_bytes()},
                        .bytes_per_second = call.bytes_per_second()};
  EncodeTask& task = request.task;
  if (call.has_streamed())
    task.streamed = Extent{call.streamed().offset(), call.streamed().bytes()};

  std::set<std::string> helpers;
  const auto learn = [&](const wire::NamedNode& node, const std::string& token) -> Status {
    if (std::max(node.id().size(), node.rack().size()) > kMaxNameBytes ||
        token.size() > kMaxTokenBytes) {
      return Invalid(fmt::format("a name has over {} bytes, or a token over {}", kMaxNameBytes,
                                 kMaxTokenBytes));
    }
    if (!node.rack().empty()) request.topology.hosts[node.id()].rack = node.rack();
    const std::optional<std::string> address = identity.AnswersTo(node.id())
                                                   ? identity.address().ToString()
                                                   : directory.AddressOf(node.id());
    // Under two names, a helper would hold one slot while it waits for another.
    if (address && helpers.insert(*address).second) request.addresses[node.id()] = *address;
    return {};
  };
  for (const wire::EncodeSource& source : call.sources()) {
    ReplicatedBlock& added = task.sources.emplace_back(ReplicatedBlock{Decode(source.block())});
    if (added.block.store != task.group.store || added.block.pool != task.group.pool) {
      return Invalid("a source is of another store or pool than the group");
    }
    if (!request.tokens.emplace(added.block.id, source.token()).second)
      return Invalid("a source is named twice");
    for (const wire::NamedNode& node : source.replicas()) {
      if (added.nodes.size() == kMaxReplicasUsed) break;
      SL_TRY(learn(node, source.token()));
      if (request.addresses.contains(node.id()) && !Contains(added.nodes, node.id()))
        added.nodes.push_back(node.id());
    }
  }
  for (const wire::EncodeTarget& target : call.targets()) {
    SL_TRY(learn(target.node(), target.token()));
    if (target.placement().ByteSizeLong() > kMaxNameBytes ||
        target.base_token().size() > kMaxTokenBytes) {
      return Invalid("a placement or a token is too long");
    }
    task.targets.push_back(
        {static_cast<int>(target.index()), target.node().id(), Decode(target.placement())});
  }
  if (call.has_patch()) {
    SL_ASSIGN(request.patch, PatchOf(call.patch(), task));
  } else {
    SL_TRY(ValidateTask(task));
  }
  for (const wire::EncodeTarget& target : call.targets()) {
    if (!request.tokens.emplace(task.group.id + target.index(), target.token()).second ||
        (request.patch &&
         !request.tokens.emplace(request.patch->base.id + target.index(), target.base_token())
              .second)) {
      return Invalid("a target has the id of a source");
    }
  }
  return request;
}

}  // namespace stripeline
