// What QFS's servers answer to our calls.

#include "base/crc.h"
#include "fuzz/canned_server.h"
#include "fuzz/parser.h"
#include "qfs/chunkserver.h"
#include "qfs/metaserver.h"

namespace stripeline::fuzz {
namespace {

constexpr Millis kCallPatience{10'000};

qfs::Metaserver MetaserverThatAnswers(const std::string& stream) {
  return {ServerThatAnswers(stream), kCallPatience};
}

qfs::Chunk ChunkWhoseServerAnswers(const std::string& stream) {
  return {0, 1, 1, {ServerThatAnswers(stream)}};
}

bool CheckListing(const std::string& stream) {
  return Accepted(MetaserverThatAnswers(stream).List(2));
}

bool CheckAllocation(const std::string& stream) {
  const Result<qfs::Chunk> chunk = MetaserverThatAnswers(stream).Allocate(2, 0);
  Require(!chunk.ok() || !chunk->servers.empty(), "a new chunk has a master");
  return Accepted(chunk);
}

bool CheckChunkRead(const std::string& stream) {
  std::string bytes(3, '\0');
  const qfs::Chunk chunk = ChunkWhoseServerAnswers(stream);
  if (!Accepted(qfs::ReadChunk(chunk, 0, Writable(bytes), kCallPatience))) return false;
  Require(stream.ends_with(bytes), "a read has the bytes that were sent");
  return true;
}

bool CheckChunkSize(const std::string& stream) {
  return Accepted(qfs::ChunkBytes(ChunkWhoseServerAnswers(stream), kCallPatience));
}

bool CheckStoredChecksums(const std::string& stream) {
  qfs::Connection server(ServerThatAnswers(stream), kCallPatience);
  return Accepted(qfs::StoredChecksums(server, 1, /*scrub=*/false));
}

bool CheckWriteId(const std::string& stream) {
  auto writer = qfs::ChunkWriter::Open(ChunkWhoseServerAnswers(stream), kCallPatience);
  if (!Accepted(writer)) return false;
  Accepted(writer->Close());
  return true;
}

Seeds AnswerWith(std::string_view fields, std::string_view body = "") {
  return {fmt::format("OK\r\nCseq: 1\r\nStatus: 0\r\n{}\r\nContent-length: {}\r\n\r\n{}", fields,
                      body.size(), body)};
}

}  // namespace

Family QfsCallParsers() {
  return {
      {'d', "listing", CheckListing, [] { return AnswerWith("Has-more-entries: 0", ".\na\nb\n"); }},
      {'a', "allocation", CheckAllocation,
       [] {
         return AnswerWith(
             "Chunk-handle: 7\r\nChunk-version: 1\r\nNum-replicas: 2\r\nReplicas: a 1 b 2");
       }},
      {'r', "read-reply", CheckChunkRead,
       [] { return AnswerWith(fmt::format("Checksums: {}", Adler32(AsBytes("abc"))), "abc"); }},
      {'z', "size-reply", CheckChunkSize, [] { return AnswerWith("Size: 9"); }},
      {'k', "stored-checksums", CheckStoredChecksums, [] { return AnswerWith("Size: 9", "abcd"); }},
      {'w', "write-id", CheckWriteId,
       [] { return AnswerWith("Write-id: a 1 5\r\nWrite-prepare-reply: 1"); }},
  };
}

}  // namespace stripeline::fuzz
