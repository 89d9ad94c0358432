// What QFS sends and stores, and what we keep in it.

#include "base/crc.h"
#include "cli/qfs/location.h"
#include "cli/qfs/strides.h"
#include "fuzz/parser.h"
#include "qfs-shim/order.h"
#include "qfs/framer.h"
#include "qfs/metaserver.h"
#include "qfs/saved_name.h"
#include "store/qfs_chunk.h"
#include "wire/convert.h"

namespace stripeline::fuzz {
namespace {

constexpr const char* kLongOrder =
    "REPLICATE 2597017086\r\nCseq: 42\r\nFile-handle: 5\r\nChunk-handle: 65540\r\n"
    "Chunk-offset: 67108864\r\nStriper-type: 3\r\nNum-stripes: 4\r\nNum-recovery-stripes: 2\r\n"
    "Stripe-size: 65536\r\nMeta-port: 27600\r\nTarget-version: 1\r\nFile-size: 7341266\r\n\r\n";
constexpr const char* kShortOrder =
    "REPLICATE 2835159448\r\nc:573919045c717b8\r\nP:7\r\nH:1001f\r\nV:0\r\nO:4000000\r\nST:2\r\n"
    "SN:6\r\nSR:3\r\nSS:10000\r\nMP:6aa4\r\nVT:1\r\nS:7004d2\r\n\r\n";

std::vector<qfs::Connection::Reply> MessagesIn(std::string_view stream, size_t piece_bytes) {
  std::vector<qfs::Connection::Reply> messages;
  std::string passed;
  qfs::Framer framer;
  for (size_t at = 0; at < stream.size(); at += piece_bytes) {
    ByteView input = AsBytes(stream.substr(at, piece_bytes));
    while (const std::optional<qfs::Framer::Piece> piece = framer.Next(input)) {
      passed.append(piece->bytes.begin(), piece->bytes.end());
      if (piece->head) {
        messages.push_back({*piece->head});
      } else if (!framer.has_given_up()) {
        std::ranges::copy(piece->bytes, std::back_inserter(messages.back().body));
      }
    }
  }
  Require(stream.starts_with(passed) && (!framer.has_given_up() || passed == stream),
          "the framer hands on the very bytes that it got");
  return messages;
}

std::optional<qfs::Connection::Reply> FirstMessageIn(std::string_view stream) {
  const std::vector<qfs::Connection::Reply> messages = MessagesIn(stream, 64 * kKiB);
  return messages.empty() ? std::nullopt : std::optional(messages.front());
}

bool CheckQfsStream(const std::string& stream) {
  const std::vector<qfs::Connection::Reply> messages = MessagesIn(stream, 64 * kKiB);
  const auto is_same = [](const auto& a, const auto& b) {
    return a.head.head() == b.head.head() && a.body == b.body;
  };
  Require(std::ranges::equal(messages, MessagesIn(stream, 1 + stream.size() % 7), is_same),
          "messages are the same however they arrive");
  for (const auto& [request, body] : messages) {
    const auto reply = FirstMessageIn(qfs::AskToOrderAgain(request).head());
    Require(reply && reply->head.Number(qfs::kSequence) == request.Number(qfs::kSequence),
            "a reply has its request's number");
  }
  return !messages.empty();
}

bool CheckOrder(const std::string& stream) {
  const auto request = FirstMessageIn(stream);
  const std::optional<qfs::Order> order = request ? qfs::Order::Read(request->head) : std::nullopt;
  if (!order) return false;
  const Result<Stripe> stripe = order->striping.StripeOf(order->group(), order->file_bytes);
  Require(!Accepted(stripe) || stripe->BlockBytes(order->index()) <= kQfsChunkBytes,
          "a chunk has at most 64 MiB");
  const auto copy = FirstMessageIn(order->AsCopyFrom({"127.0.0.1", 1}).head());
  Require(copy && copy->head.Number(qfs::kChunkId) == order->chunk && !qfs::Order::Read(copy->head),
          "an order becomes a plain copy of its chunk");
  return true;
}

// One reply stands for both a file's attributes and its layout.
bool CheckMetaserverReply(const std::string& stream) {
  const auto reply = FirstMessageIn(stream);
  if (!reply) return false;
  const qfs::Attributes file = qfs::AttributesOf(reply->head);
  const std::optional<std::vector<qfs::Chunk>> chunks = qfs::ChunksIn(*reply, 0);
  if (!file.striping || !chunks) return false;
  const Result<Stripe> stripe = file.striping->StripeOf(0, file.bytes);
  if (!Accepted(stripe)) return false;
  const Result<qfs::ChunkGroup> group = qfs::ChunkGroup::Make(file.id, *stripe, *chunks);
  return Accepted(group) && Accepted(Decode(group->ToWire()));
}

Seeds MetaserverSeeds() {
  const std::string layout = "0 7 1 1 a 1 67108864 8 1 0 134217728 9 2 2 b 2 c 3";
  return {fmt::format(
      "OK\r\nCseq: 1\r\nStatus: 0\r\nFile-handle: 5\r\nType: file\r\nFile-size: 9000\r\n"
      "M-Time: 1700000000 5\r\nMin-tier: 1\r\nStriper-type: 3\r\nNum-stripes: 2\r\n"
      "Num-recovery-stripes: 1\r\nStripe-size: 4096\r\nNum-chunks: 3\r\nContent-length: "
      "{}\r\n\r\n{}",
      layout.size(), layout)};
}

// A body is the start of a chunk's header, and then what follows the header.
constexpr size_t kFuzzedHeaderBytes = 48;

bool CheckChunkFile(const std::string& body) {
  constexpr size_t kOwnChecksumAt = 4400;
  std::string content = body.substr(0, kFuzzedHeaderBytes);
  content.resize(kQfsHeaderBytes);
  const MutableByteView sum = Writable(content).subspan(kOwnChecksumAt, sizeof(uint64_t));
  StoreBigEndian<uint64_t>(sum.data(), Adler32(AsBytes(content).first(kOwnChecksumAt)));
  if (!content.starts_with("\xca\xfe")) std::ranges::reverse(sum);
  content += body.substr(std::min(body.size(), kFuzzedHeaderBytes));

  const Result<QfsChunkHeader> header = ReadQfsChunkHeader(MemoryFile(content));
  if (!Accepted(header)) return false;
  const BlockRef chunk{.id = header->id, .generation = header->version, .bytes = header->bytes};
  const auto reader = Must(ReadQfsChunk({MemoryFile(content)}, chunk, nullptr));
  const size_t offset = chunk.bytes / 3;
  std::string read(chunk.bytes - offset, '\0');
  if (!Accepted(reader->Read(offset, Writable(read)))) return false;
  Require(read == content.substr(kQfsHeaderBytes + offset, read.size()), "a read has its bytes");
  return true;
}

Seeds ChunkSeeds() {
  const std::string payload = "the bytes of a chunk";
  const Fd file = MemoryFile("");
  Must(WriteQfsChunk(file, {1, 2, 3, 4, payload.size()}, MemoryFile(payload)));
  std::string start(kFuzzedHeaderBytes, '\0');
  Must(ReadAt(file, 0, Writable(start)));
  return {start + payload};
}

bool CheckStrides(const std::string& body) {
  static const Stripe stripe = Must(Stripe::Make(Must(Code::Parse("qcrs-3-3")), 4, 40));
  Accepted(cli::Strides::Parse(AsBytes(body)));
  std::vector<uint8_t> stored(body.begin(), body.end());
  stored.resize(body.size() + sizeof(uint32_t));
  StoreBigEndian(&stored[body.size()], Crc32c(AsBytes(body)));
  const Result<cli::Strides> strides = cli::Strides::Parse(stored);
  if (!Accepted(strides)) return false;
  Require(strides->Serialize() == stored, "strides read back");
  if (!strides->Fit(stripe)) return false;
  const std::vector<std::vector<uint8_t>> chunks = strides->Encode(stripe);
  for (const int index : strides->ChangedChunks(stripe)) {
    Require(strides->ChunkOffset(stripe) + chunks.at(index).size() <= stripe.BlockBytes(index),
            "strides that fit lie within their chunks");
  }
  return true;
}

Seeds StridesSeeds() {
  const auto stored = cli::Strides{7, 12, 15, 6, std::vector<uint8_t>(28, 'x')}.Serialize();
  return {std::string(stored.begin(), stored.end() - sizeof(uint32_t))};
}

bool CheckLocation(const std::string& text) {
  const Result<cli::QfsLocation> location = cli::QfsLocation::Parse(text);
  if (!Accepted(location)) return false;
  Require(
      location->path.starts_with('/') && (location->path + "/").find("/../") == std::string::npos,
      "a location's path is absolute and normal");
  const std::string spelled = location->ToString();
  Require(Must(cli::QfsLocation::Parse(spelled)).ToString() == spelled, "a location reads back");
  return true;
}

bool CheckSavedName(const std::string& name) {
  const std::optional<qfs::SavedName> saved = qfs::ParseSavedName(name);
  if (!saved) return false;
  Require(qfs::SavedPath(saved->file, saved->group) == qfs::PathIn(qfs::kSavedDirectory, name),
          "a saved name is the one that its file and group would get");
  return true;
}

}  // namespace

Family QfsParsers() {
  Family family = {
      {'f', "framer", CheckQfsStream,
       [] {
         return Seeds{"READ\r\nCseq: 1\r\nContent-length: 3\r\n\r\nabcOK\r\nc:a\r\nl:1\r\n\r\nx"};
       }},
      {'o', "order", CheckOrder,
       [] {
         return Seeds{kLongOrder, kShortOrder};
       }},
      {'m', "metaserver-reply", CheckMetaserverReply, MetaserverSeeds},
      {'c', "chunk-file", CheckChunkFile, ChunkSeeds},
      {'s', "strides", CheckStrides, StridesSeeds},
      {'l', "location", CheckLocation, [] { return Seeds{"QFS://[::1]:20000/a/../b//c/"}; }},
      {'n', "saved-name", CheckSavedName, [] { return Seeds{"131075.2"}; }},
  };
  std::ranges::copy(QfsCallParsers(), std::back_inserter(family));
  return family;
}

}  // namespace stripeline::fuzz
