// What helpers keep on disk, and the coordinator in Redis. volume_files.cc has the volumes' files.

#include "base/crc.h"
#include "base/folder.h"
#include "cli/objects/layout.h"
#include "cli/rebuild/input_block.h"
#include "coordinator/cluster/cluster.h"
#include "coordinator/cluster/stored.pb.h"
#include "fuzz/parser.h"
#include "fuzz/volume_files.h"
#include "helper/control/switchboard.h"
#include "helper/objects/object_shelf.h"
#include "helper/repair/held_ledger.h"
#include "helper/state_file.h"
#include "store/block_files.h"
#include "store/checksum_file.h"
#include "store/plain_store.h"
#include "volume/geometry.h"
#include "wire/peer.pb.h"

namespace stripeline::fuzz {
namespace {

constexpr std::string_view kBlockContent = "the bytes of a block, which has several chunks";

bool CheckChecksumFile(const std::string& meta) {
  const auto reader =
      ReadBlockFiles({MemoryFile(kBlockContent), MemoryFile(meta)}, kBlockContent.size(), nullptr);
  if (!Accepted(reader)) return false;
  Require(std::ranges::equal(EncodeChecksumHeader((*reader)->layout()),
                             AsBytes(meta).first(kChecksumHeaderBytes)),
          "a header reads back");
  std::string read(kBlockContent.size() - 6, '\0');
  if (!Accepted((*reader)->Read(3, Writable(read)))) return false;
  Require(read == kBlockContent.substr(3, read.size()), "a read has its bytes");
  return true;
}

Seeds ChecksumSeeds() {
  using Type = ChecksumLayout::Type;
  Seeds files;
  for (const ChecksumLayout layout :
       {ChecksumLayout{Type::kCrc32c, 512}, {Type::kCrc32, 16}, {Type::kNone, 1}}) {
    ChunkChecksummer checksummer(layout, kBlockContent.size());
    const ChecksumHeader header = EncodeChecksumHeader(layout);
    std::string& file = files.emplace_back(header.begin(), header.end());
    std::ranges::copy(checksummer.Add(AsBytes(kBlockContent)), std::back_inserter(file));
  }
  return files;
}

std::string AsStateFile(const std::string& message) {
  std::string header(1 + sizeof(uint32_t), '\1');
  StoreBigEndian(&Writable(header)[1], Crc32c(AsBytes(message)));
  return header + message;
}

bool CheckStateFile(const std::string& content) {
  wire::ControlList list;
  return Accepted(ReadStateFile(ScratchFile("state", content), list));
}

bool CheckControlsFile(const std::string& message) {
  Metrics metrics;
  Switchboard board(ScratchFile("state", AsStateFile(message)), "a", 0, metrics);
  if (!Accepted(board.Load())) return false;
  Controls again;
  Must(again.Merge(board.List()));
  Require(again.digest() == board.digest() && !Must(again.Merge(board.List())),
          "controls read back");
  const wire::ControlList list = again.List();
  for (const wire::Control& control : list.controls()) {
    Require(control.updated_unix_ms() < again.NextUnixMillis(), "a new control outranks the old");
  }
  return true;
}

bool CheckHeldFile(const std::string& message) {
  Metrics metrics;
  const auto ledger = HeldLedger::Open(ScratchFile("state", AsStateFile(message)), metrics);
  if (!Accepted(ledger)) return false;
  wire::HeldGroupList list;
  list.ParseFromString(message);
  HeldGroups reversed;
  for (int i = list.groups_size() - 1; i >= 0; --i) Must(reversed.Merge(list.groups(i)));
  for (const auto& [name, record] : reversed.records()) {
    Require((*ledger)->Find(name).has_value() != record.released(),
            "the order of records does not decide which groups are held");
  }
  return true;
}

bool CheckRedisRecord(const std::string& record) {
  const coordinator::Records::Table table = {{"a", record}};
  coordinator::Cluster cluster(Millis(5000));
  cluster.Restore({table, table, table, table, /*whole=*/true});
  cluster.Sweep(Clock::now() + std::chrono::hours(1));
  const wire::StatusReply status = cluster.Describe();
  coordinator::Cluster successor(Millis(5000));
  successor.Restore(cluster.TakeChanges(/*whole=*/true));
  Require(successor.HelperCount() == cluster.HelperCount() &&
              successor.Describe().held_size() == status.held_size(),
          "records read back");
  return status.helpers_size() + status.held_size() + status.controls().controls_size() +
             status.counts_size() >
         0;
}

bool CheckManifestFile(const std::string& message) {
  ScratchFile(fmt::format("shelf/.manifests/{:08x}/{}", Crc32c(AsBytes("o")), ObjectIdText(1)),
              AsStateFile(message));
  const wire::ObjectReply reply = Must(ObjectShelf(ScratchFolder() + "/shelf").Find("o"));
  if (reply.manifests().empty()) return false;
  const wire::Manifest& manifest = reply.manifests(0);
  const Result<cli::Layout> layout = cli::Layout::Of(manifest);
  if (!Accepted(layout)) return false;
  uint64_t bytes = 0;
  for (uint64_t number = 0; number < layout->GroupsFor(manifest.bytes()); ++number) {
    const cli::ObjectGroup group(manifest, *layout, number);
    for (const int index : group.StoredData()) bytes += group.Block(index).bytes();
    Require(group.BlockId(group.Stored().back()) < manifest.block_crc32cs_size(),
            "each block has a checksum");
  }
  Require(bytes == manifest.bytes(), "an object's blocks add up to it");
  return true;
}

// The name is that of a plain store's block, of a manifest, and of a checksum file beside "blk".
bool CheckFileName(const std::string& name) {
  if (!volume::CheckVolumeName(name).ok()) return false;
  const std::string root = ScratchFolder() + "/names";
  const std::string file = ScratchFile("names/.manifests/pool/" + name, ChecksumSeeds().front());
  const std::string block = ScratchFile("names/.manifests/pool/blk", kBlockContent);
  const std::vector<int64_t> ids = Must(ListPlainBlocks(root + "/.manifests", "pool", 7));
  Require(Must(ObjectShelf(root).ListAfter("")).manifests().empty(), "it is no manifest");
  const auto input = cli::InputBlock::Open(cli::BlockFormat::kHdfs, 0, block, kBlockContent.size());
  Must(RemoveAll(file));
  Require(ids.empty() || name == fmt::format("{}_7", ids.front()), "a listed block has its file");
  return !ids.empty() || (Accepted(input) && input->has_checksums());
}

std::string SampleControls() {
  return Serialized<wire::ControlList>(R"(
    controls { key: "bandwidth" value: 100000 updated_unix_ms: 4 }
    controls { key: "off" helper: "a" value: 1 updated_unix_ms: 5 })");
}

Seeds HeldSeeds() {
  return {Serialized<wire::HeldGroupList>(R"(
    groups { name: "p:blk_16" updated_unix_ms: 5 reason: "why" trusted: [1, 2] wrong: 3 }
    groups { name: "p:blk_16" updated_unix_ms: 4000000000000 released: true })")};
}

Seeds RedisSeeds() {
  return {Serialized<coordinator::StoredHelper>(R"(last_datanode_id: "d" last_heard_unix_ms: 5
            info { name: "a" rack: "/1" address: "a:1" } rack_from_namenode: true
            tallies { origin: "helper" instance: 1 counts { key: "repairs" value: 3 } })"),
          Serialized<wire::HeldGroup>("name: 'p:blk_16' updated_unix_ms: 5"), SampleControls(),
          "42"};
}

Seeds ManifestSeeds() {
  return {Serialized<wire::Manifest>(R"(name: "o" id: 1 code: "rs-2-1" cell_bytes: 512
    block_bytes: 1024 bytes: 2100 block_crc32cs: [1, 2, 3, 4, 5, 6])")};
}

}  // namespace

Family StoredParsers() {
  Family family = {
      {'m', "checksum-file", CheckChecksumFile, ChecksumSeeds},
      {'f', "state-file", CheckStateFile, [] { return Seeds{AsStateFile(SampleControls())}; }},
      {'c', "controls", CheckControlsFile, [] { return Seeds{SampleControls()}; },
       &wire::ControlList::default_instance()},
      {'h', "held-groups", CheckHeldFile, HeldSeeds, &wire::HeldGroupList::default_instance()},
      {'r', "redis-record", CheckRedisRecord, RedisSeeds,
       &coordinator::StoredHelper::default_instance()},
      {'o', "object-manifest", CheckManifestFile, ManifestSeeds,
       &wire::Manifest::default_instance()},
      {'n', "file-name", CheckFileName,
       [] {
         return Seeds{"-1024_7", "blk_1001.meta"};
       }},
  };
  std::ranges::copy(VolumeFileParsers(), std::back_inserter(family));
  return family;
}

}  // namespace stripeline::fuzz
