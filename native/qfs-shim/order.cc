#include "qfs-shim/order.h"

#include <cerrno>

#include "qfs/chunkserver.h"

namespace stripeline::qfs {
namespace {

constexpr Millis kSizePatience{1000};

constexpr Key kSource{"Chunk-location", "SC"};

}  // namespace

std::optional<Order> Order::Read(const Message& request) {
  if (request.name() != "REPLICATE" || request.Text(kSource) || request.Text({"CS-access", "SA"}) ||
      request.Number(kBodyBytes).value_or(0) != 0 || !request.Number(kSequence)) {
    return std::nullopt;
  }
  std::optional<Striping> striping = Striping::Of(request);
  const auto number = [&request](Key key) { return request.Number(key).value_or(-1); };
  const int64_t file = number(kFileId);
  const int64_t chunk = number(kChunkId);
  const int64_t version = number({"Target-version", "VT"});
  const int64_t offset = number({"Chunk-offset", "O"});
  const int64_t file_bytes = number({"File-size", "S"});
  const int64_t port = number({"Meta-port", "MP"});
  if (!striping || std::min({file, chunk, version, offset}) < 0 || offset % kQfsChunkBytes != 0 ||
      file_bytes <= 0 || port <= 0 || port > UINT16_MAX) {
    return std::nullopt;
  }
  return Order{request,
               *std::move(striping),
               file,
               chunk,
               version,
               offset / kQfsChunkBytes,
               static_cast<uint64_t>(file_bytes),
               static_cast<uint16_t>(port)};
}

Message Order::AsCopyFrom(const Address& source) const {
  Message copy = request;
  copy.Add(kSource, source).Sign();
  return copy;
}

Result<wire::RepairTask> Order::ToTask(Metaserver& metaserver, const Address& target) const {
  SL_ASSIGN(const Stripe stripe, striping.StripeOf(group(), file_bytes));
  SL_ASSIGN(const ChunkGroup found, metaserver.GroupOf(file, group(), stripe));
  const auto lost = found.chunks.find(index());
  if (lost == found.chunks.end() || lost->second.id != chunk || lost->second.version != version) {
    return MakeError(ErrorCode::kBusy, "the file no longer has that chunk there");
  }
  SL_TRY(CheckLengths(found, kSizePatience));

  wire::RepairTask task;
  *task.mutable_group() = found.ToWire();
  for (const auto& [survivor, member] : found.chunks) {
    if (survivor == index()) continue;
    for (const Address& server : member.servers) {
      wire::Holder& holder = *task.add_survivors();
      holder.set_index(survivor);
      *holder.mutable_node() = NodeOf(server);
    }
  }
  wire::Target& wanted = *task.add_targets();
  wanted.set_index(index());
  *wanted.mutable_node() = NodeOf(target);
  return task;
}

Message AskToOrderAgain(const Message& request) { return Message::ReplyTo(request, -EEXIST); }

wire::Node NodeOf(const Address& chunkserver) {
  wire::Node node;
  node.set_id(chunkserver.ToString());
  node.set_datanode_address(chunkserver.ToString());
  return node;
}

}  // namespace stripeline::qfs
