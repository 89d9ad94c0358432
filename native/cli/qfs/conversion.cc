#include "cli/qfs/conversion.h"

#include <array>
#include <set>

#include "base/random.h"
#include "base/version.h"
#include "cli/qfs/heartbeat.h"
#include "qfs/chunkserver.h"
#include "wire/archive.pb.h"
#include "wire/convert.h"
#include "wire/read.pb.h"

namespace stripeline::cli {
namespace {

constexpr std::array<std::string_view, 4> kConversionSteps = {"created", "encoded", "verified",
                                                              "leased"};
constexpr int kConversionAttempts = 3;
constexpr Millis kConversionPause = std::chrono::seconds(2);
constexpr Millis kEncoderPatience = std::chrono::seconds(30);
constexpr uint64_t kAllPositions = INT64_MAX / kQfsChunkBytes;

Error SourceChanged() {
  return MakeError(ErrorCode::kDisputed, "it changed while it was being archived");
}

// They keep writers out of the source.
class ReadLeases {
 public:
  explicit ReadLeases(qfs::Metaserver& metaserver) : metaserver_(metaserver) {}
  ReadLeases(const ReadLeases&) = delete;
  ReadLeases& operator=(const ReadLeases&) = delete;
  ~ReadLeases() {
    for (const qfs::Lease& lease : leases_) metaserver_.GiveUp(lease);
  }

  Status Take(const std::vector<qfs::Chunk>& chunks) {
    for (const qfs::Chunk& chunk : chunks) {
      SL_ASSIGN(const qfs::Lease lease, metaserver_.LeaseToRead(chunk.id));
      leases_.push_back(lease);
    }
    return {};
  }

 private:
  qfs::Metaserver& metaserver_;
  std::vector<qfs::Lease> leases_;
};

Result<std::vector<uint32_t>> ChecksumsOf(const qfs::Chunk& chunk) {
  if (chunk.servers.empty())
    return MakeError(ErrorCode::kUnrecoverable, "chunk {} is lost", chunk.id);
  qfs::Connection server(chunk.servers.front(), kQfsCallPatience);
  return qfs::StoredChecksums(server, chunk.id, /*scrub=*/false);
}

auto TraitsOf(const qfs::Attributes& file) {
  return std::tuple(file.id, file.bytes, file.modified_micros, file.user, file.group, file.mode);
}

}  // namespace

uint64_t QfsSource::ChunkBytes(const qfs::Chunk& chunk) const {
  return std::min(kQfsChunkBytes, file.bytes - chunk.position * kQfsChunkBytes);
}

Result<QfsSource> QfsSource::Inspect(qfs::Metaserver& metaserver, std::string path,
                                     qfs::Attributes file) {
  SL_ASSIGN(std::vector<qfs::Chunk> chunks, metaserver.Chunks(file.id, 0, kAllPositions));
  QfsSource source{std::move(path), std::move(file), std::move(chunks)};
  const Error sparse = MakeError(ErrorCode::kInvalidArgument,
                                 "it has holes or short chunks, as after record appends");
  const uint64_t count = (source.file.bytes + kQfsChunkBytes - 1) / kQfsChunkBytes;
  for (const qfs::Chunk& chunk : source.chunks) {
    if (chunk.servers.empty())
      return MakeError(ErrorCode::kUnrecoverable, "its chunk {} is lost", chunk.id);
    SL_TRY(metaserver.AwaitStable(chunk.id, Millis(0)));
    if (chunk.position >= count) return sparse;
    SL_ASSIGN(const uint64_t bytes, qfs::ChunkBytes(chunk, kQfsCallPatience));
    if (bytes != source.ChunkBytes(chunk)) return sparse;
  }
  if (source.chunks.size() != count) return sparse;
  return source;
}

Result<std::unique_ptr<QfsConverter>> QfsConverter::Make(qfs::Metaserver& metaserver, Plan plan,
                                                         TlsPtr tls) {
  SL_ASSIGN(const CrashPoint crash, CrashPoint::FromEnvironment(kConversionSteps));
  return std::make_unique<QfsConverter>(metaserver, std::move(plan), std::move(tls), crash);
}

QfsConverter::QfsConverter(qfs::Metaserver& metaserver, Plan plan, TlsPtr tls, CrashPoint crash)
    : metaserver_(metaserver),
      plan_(std::move(plan)),
      helpers_(std::move(tls), kEncoderPatience, kEncoderPatience),
      crash_(crash) {}

// QFS may place a group poorly, or on a server that fails or that helpers have yet to hear of.
Status QfsConverter::Convert(const QfsSource& source) {
  for (int attempt = 1;; ++attempt, std::this_thread::sleep_for(kConversionPause)) {
    Status outcome = ConvertOnce(source);
    if (outcome.ok() || outcome.error().code != ErrorCode::kUnavailable ||
        attempt == kConversionAttempts)
      return outcome;
  }
}

Status QfsConverter::ConvertOnce(const QfsSource& source) {
  // A name of its own, so that a job that was taken for dead cannot swap in another's draft.
  const std::string draft =
      qfs::PathIn(qfs::DirectoryOf(source.path),
                  fmt::format("{}{}-{:016x}", kQfsDraftPrefix, source.file.id, FreshRandom()));
  qfs::Attributes like = source.file;
  like.replication = 1;
  like.striping = plan_.striping;
  like.mode = 0600;
  SL_ASSIGN(const int64_t id, metaserver_.Create(draft, like));
  crash_.After("created");
  Status outcome = Fill(source, draft, id);
  if (outcome.ok()) outcome = Swap(source, draft, id);
  // The next job removes one that stays.
  if (!outcome.ok()) std::ignore = metaserver_.Remove(draft);
  return outcome;
}

Status QfsConverter::Fill(const QfsSource& source, const std::string& draft, int64_t id) {
  const Heartbeat heartbeat(metaserver_.address(), draft);
  const uint64_t groups = (source.file.bytes - 1) / plan_.striping.group_bytes() + 1;
  for (uint64_t group = 0; group < groups; ++group) {
    SL_TRY(EncodeGroup(source, id, group));
    crash_.After("encoded");
  }
  SL_TRY(metaserver_.SetLength(id, source.file.bytes));
  for (uint64_t group = 0; group < groups; ++group) SL_TRY(VerifyGroup(source, id, group));
  crash_.After("verified");
  return {};
}

std::span<const qfs::Chunk> QfsConverter::SourcesOf(const QfsSource& source, uint64_t group) const {
  const size_t k = plan_.striping.code().data_units();
  return std::span(source.chunks).subspan(group * k, std::min(k, source.chunks.size() - group * k));
}

Status QfsConverter::EncodeGroup(const QfsSource& source, int64_t draft, uint64_t group) {
  SL_ASSIGN(Stripe stripe, plan_.striping.StripeOf(group, source.file.bytes));
  qfs::ChunkGroup made{draft, std::move(stripe)};
  const int units = made.stripe.code().units();
  wire::EncodeCall call;
  for (int index = 0; index < units; ++index) {
    if (!made.stripe.Stores(index)) continue;
    SL_ASSIGN(made.chunks[index], metaserver_.Allocate(draft, group * units + index));
    const std::string server = made.chunks[index].servers.front().ToString();
    if (!plan_.helpers.contains(server)) {
      return MakeError(ErrorCode::kUnavailable,
                       "QFS chose {}, which has no helper; see `stripeline status`", server);
    }
    wire::EncodeTarget& target = *call.add_targets();
    target.set_index(index);
    target.mutable_node()->set_id(server);
  }
  for (const qfs::Chunk& chunk : SourcesOf(source, group)) {
    wire::EncodeSource& added = *call.add_sources();
    *added.mutable_block() = stripeline::Encode(
        BlockRef{"qfs", std::to_string(source.file.id), chunk.id,
                 static_cast<uint64_t>(chunk.version), source.ChunkBytes(chunk)});
    for (const Address& server : chunk.servers) added.add_replicas()->set_id(server.ToString());
  }
  call.set_protocol_version(kProtocolVersion);
  *call.mutable_group() = made.ToWire();
  call.set_checksum_chunk_bytes(kQfsChecksumBlockBytes);
  call.set_bytes_per_second(plan_.bytes_per_second);

  SL_ASSIGN(
      const client::ReadReply reply,
      helpers_.Encode(plan_.helpers.at(call.targets(0).node().id()), call.SerializeAsString(), {}));
  if (reply.error) return *reply.error;
  wire::ReadReply whole;
  if (whole.ParseFromString(reply.message) && whole.stored_size() == call.targets_size()) return {};
  return MakeError(ErrorCode::kUnavailable,
                   "a chunkserver's helper could not store its chunk; see `stripeline status`");
}

// The helpers have checked the parity against the data. A cell is whole checksum blocks, so the new
// data chunks have the source's checksums, in another order.
Status QfsConverter::VerifyGroup(const QfsSource& source, int64_t draft, uint64_t group) {
  SL_ASSIGN(const Stripe stripe, plan_.striping.StripeOf(group, source.file.bytes));
  const int k = stripe.code().data_units();
  std::map<int, std::vector<uint32_t>> expected;
  uint64_t at = 0;
  for (const qfs::Chunk& chunk : SourcesOf(source, group)) {
    SL_ASSIGN(const std::vector<uint32_t> checksums, ChecksumsOf(chunk));
    for (const uint32_t checksum : checksums) {
      expected[static_cast<int>(at / stripe.cell_bytes() % k)].push_back(checksum);
      at += kQfsChecksumBlockBytes;
    }
  }
  SL_ASSIGN(const qfs::ChunkGroup made, metaserver_.GroupOf(draft, group, stripe));
  std::set<std::string> servers;
  for (const auto& [index, chunk] : made.chunks) {
    SL_TRY(metaserver_.AwaitStable(chunk.id, kQfsCallPatience));
    SL_ASSIGN(const uint64_t bytes, qfs::ChunkBytes(chunk, kQfsCallPatience));
    SL_ASSIGN(const std::vector<uint32_t> checksums, ChecksumsOf(chunk));
    // A hole in the source has the checksum 0.
    const auto agrees = [](uint32_t wanted, uint32_t found) {
      return wanted == found || wanted == 0;
    };
    if (bytes != stripe.BlockBytes(index) ||
        (index < k && !std::ranges::equal(expected[index], checksums, agrees))) {
      return MakeError(ErrorCode::kCorrupt, "the new chunk {} differs from the source", chunk.id);
    }
    if (!servers.insert(chunk.servers.front().ToString()).second) {
      return MakeError(ErrorCode::kUnavailable,
                       "QFS put two chunks of a group on {}; are chunkservers down or full?",
                       chunk.servers.front().ToString());
    }
  }
  return {};
}

Status QfsConverter::Swap(const QfsSource& source, const std::string& draft, int64_t id) {
  SL_TRY(metaserver_.SetTimes(draft, source.file.modified_micros, source.file.accessed_micros));
  SL_TRY(metaserver_.SetMode(id, source.file.mode));
  SL_ASSIGN(const qfs::Attributes made, metaserver_.Lookup(draft));
  if (made.bytes != source.file.bytes || made.user != source.file.user ||
      made.group != source.file.group) {
    return MakeError(ErrorCode::kWrongRole,
                     "the copy did not get the source's length, owner and group; run as root");
  }
  ReadLeases leases(metaserver_);
  if (const Status taken = leases.Take(source.chunks); !taken.ok()) {
    const ErrorCode code = taken.error().code;
    return code == ErrorCode::kBusy || code == ErrorCode::kNotFound ? SourceChanged() : taken;
  }
  crash_.After("leased");
  SL_ASSIGN(const std::vector<qfs::Chunk> chunks,
            metaserver_.Chunks(source.file.id, 0, kAllPositions));
  SL_ASSIGN(const std::optional<qfs::Attributes> file, metaserver_.Find(source.path));
  const auto name_of = [](const qfs::Chunk& chunk) { return std::pair(chunk.id, chunk.version); };
  if (!file || TraitsOf(*file) != TraitsOf(source.file) ||
      !std::ranges::equal(chunks, source.chunks, {}, name_of, name_of)) {
    return SourceChanged();
  }
  return metaserver_.Rename(draft, source.path);
}

}  // namespace stripeline::cli
