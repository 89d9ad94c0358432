#include "qfs/chunkserver.h"

#include <algorithm>
#include <cstring>

#include "base/crc.h"

namespace stripeline::qfs {
namespace {

constexpr uint64_t kMaxCallBytes = kMiB;

Message AboutChunk(std::string_view name, const Chunk& chunk) {
  return Message::Named(name).Add(kChunkId, chunk.id).Add(kChunkVersion, chunk.version);
}

void AddRange(Message& request, uint64_t offset, uint64_t bytes) {
  request.Add("Offset", static_cast<int64_t>(offset)).Add("Num-bytes", static_cast<int64_t>(bytes));
}

Status ReadReplica(Connection& server, const Chunk& chunk, uint64_t offset, MutableByteView out) {
  if (out.empty()) SL_TRY(server.Call(AboutChunk("SIZE", chunk)));
  for (size_t done = 0; done < out.size(); done += kMaxCallBytes) {
    const size_t bytes = std::min(kMaxCallBytes, out.size() - done);
    Message request = AboutChunk("READ", chunk);
    AddRange(request, offset + done, bytes);
    SL_ASSIGN(const auto reply, server.Call(std::move(request)));
    Words sent(reply.head.Text("Checksums").value_or(""));
    const auto matches = [&sent](uint32_t checksum) { return sent.Number() == checksum; };
    if (reply.body.size() != bytes || !std::ranges::all_of(ChecksumsOfRead(reply.body), matches)) {
      return MakeError(ErrorCode::kCorrupt, "{} sent too few or damaged bytes of chunk {}",
                       server.server().ToString(), chunk.id);
    }
    std::ranges::copy(reply.body, &out[done]);
  }
  return {};
}

}  // namespace

std::vector<uint32_t> ChecksumsOfRead(ByteView bytes) {
  std::vector<uint32_t> checksums;
  for (size_t at = 0; at < bytes.size(); at += kQfsChecksumBlockBytes) {
    checksums.push_back(
        Adler32(bytes.subspan(at, std::min(kQfsChecksumBlockBytes, bytes.size() - at))));
  }
  return checksums;
}

Result<uint64_t> ChunkBytes(const Chunk& chunk, Millis patience) {
  Error failure = MakeError(ErrorCode::kUnrecoverable, "chunk {} has no replica", chunk.id);
  for (const Address& address : chunk.servers) {
    Connection server(address, patience);
    const Result<Connection::Reply> reply = server.Call(AboutChunk("SIZE", chunk));
    const int64_t bytes = reply.ok() ? reply->head.Number("Size").value_or(-1) : -1;
    if (bytes >= 0) return static_cast<uint64_t>(bytes);
    failure = reply.ok() ? server.Malformed("SIZE") : reply.error();
  }
  return failure;
}

Status CheckLengths(const ChunkGroup& group, Millis patience) {
  for (const auto& [index, chunk] : group.chunks) {
    const Result<uint64_t> bytes = ChunkBytes(chunk, patience);
    if (!bytes.ok() || *bytes == group.stripe.BlockBytes(index)) continue;
    return MakeError(ErrorCode::kInvalidArgument,
                     "the file is sparse: chunk {} has {} bytes, not {}", chunk.id, *bytes,
                     group.stripe.BlockBytes(index));
  }
  return {};
}

Status ReadChunk(const Chunk& chunk, uint64_t offset, MutableByteView out, Millis patience) {
  Status outcome = MakeError(ErrorCode::kUnrecoverable, "chunk {} has no replica", chunk.id);
  for (const Address& address : chunk.servers) {
    Connection server(address, patience);
    outcome = ReadReplica(server, chunk, offset, out);
    if (outcome.ok()) break;
  }
  return outcome;
}

Result<std::vector<uint32_t>> StoredChecksums(Connection& server, int64_t chunk, bool scrub) {
  SL_ASSIGN(const auto reply, server.Call(Message::Named("GET_CHUNK_METADATA")
                                              .Add(kChunkId, chunk)
                                              .Add("Read-verify", scrub ? 1 : 0)));
  const uint64_t bytes = reply.head.Number("Size").value_or(-1);
  const uint64_t blocks = (bytes + kQfsChecksumBlockBytes - 1) / kQfsChecksumBlockBytes;
  if (bytes > kQfsChunkBytes || reply.body.size() < blocks * sizeof(uint32_t)) {
    return server.Malformed("GET_CHUNK_METADATA");
  }
  // They are in the server's byte order, which serves to compare them.
  std::vector<uint32_t> checksums(blocks);
  if (blocks > 0) std::memcpy(checksums.data(), reply.body.data(), blocks * sizeof(uint32_t));
  return checksums;
}

ChunkWriter::ChunkWriter(Chunk chunk, Millis patience)
    : chunk_(std::move(chunk)), master_(chunk_.servers.at(0), patience) {
  for (const Address& server : chunk_.servers)
    servers_ += fmt::format("{} {} ", server.host, server.port);
}

Result<ChunkWriter> ChunkWriter::Open(Chunk chunk, Millis patience) {
  ChunkWriter writer(std::move(chunk), patience);
  Message request = writer.Request("WRITE_ID_ALLOC");
  AddRange(request, 0, 0);
  SL_ASSIGN(const auto reply, writer.master_.Call(std::move(request)));
  writer.servers_ = reply.head.Text("Write-id").value_or("");
  if (reply.head.Number("Write-prepare-reply") != 1) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "{} does not acknowledge writes; leave chunkServer.debugTestWriteSync at 0",
                     writer.master_.server().ToString());
  }
  return writer;
}

Message ChunkWriter::Request(std::string_view name) const {
  return AboutChunk(name, chunk_)
      .Add("Num-servers", std::ssize(chunk_.servers))
      .Add("Servers", servers_);
}

// A call takes whole blocks of 64 KiB, or a part of one.
Status ChunkWriter::Write(uint64_t offset, ByteView bytes) {
  while (!bytes.empty()) {
    const uint64_t to_block_end = kQfsChecksumBlockBytes - offset % kQfsChecksumBlockBytes;
    const bool takes_blocks =
        to_block_end == kQfsChecksumBlockBytes && bytes.size() >= to_block_end;
    const ByteView piece = bytes.first(
        takes_blocks ? std::min(kMaxCallBytes, bytes.size() - bytes.size() % kQfsChecksumBlockBytes)
                     : std::min(to_block_end, bytes.size()));
    Message request = Request("WRITE_PREPARE");
    AddRange(request, offset, piece.size());
    SL_TRY(master_.Call(request.Add("Checksum", Adler32(piece)).Add("Reply", 1), piece));
    offset += piece.size();
    bytes = bytes.subspan(piece.size());
  }
  return {};
}

Status ChunkWriter::Close() {
  SL_TRY(master_.Call(Request("CLOSE").Add("Has-write-id", 1).Add("Need-ack", 1)));
  return {};
}

}  // namespace stripeline::qfs
