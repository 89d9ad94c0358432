#include "fuzz/volume_files.h"

#include "base/crc.h"
#include "fuzz/memory_disk.h"
#include "fuzz/samples.h"
#include "volume/disk/batch_file.h"
#include "volume/disk/replica.h"

namespace stripeline::fuzz {
namespace {

using volume::kPageBytes;
using volume::kRecordHeaderBytes;
using volume::SealedRecord;

constexpr uint64_t kUnitStamp = 0x5354414d50212121;
constexpr uint32_t kUnitBytes = 8 * kKiB;

// A member with no peers, whose disk never makes it wait.
class LoneMember : volume::Network {
 public:
  MemoryDisk disk;
  Executor executor{Clock::now};
  volume::Host host{.executor = executor,
                    .disk = disk,
                    .network = *this,
                    .settings = {.unit_bytes = kUnitBytes},
                    .random = [] { return 1; },
                    .note = [](volume::Event /*event*/) {}};
  volume::WriteLog log{host};

 private:
  Task<Result<volume::Reply>> Call(volume::Member /*to*/, volume::Request /*request*/,
                                   TimePoint /*deadline*/) override {
    co_return Error{ErrorCode::kUnavailable, "it has no peers"};
  }
  void Abandon(const volume::Member& /*to*/) override {}
  std::string AddressOf(const volume::Member& member) override { return member.address(); }
  Task<std::vector<volume::Member>> Roster() override { co_return {}; }
};

// Gives each record that bears the stamp the CRCs that it should have.
void MendRecordCrcs(MutableByteView unit) {
  for (size_t at = volume::kFirstRecordAt; at + kRecordHeaderBytes <= unit.size(); at += 8) {
    const MutableByteView header = unit.subspan(at, kRecordHeaderBytes);
    if (LoadBigEndian<uint64_t>(header.data()) != kUnitStamp) continue;
    const ByteView rest = unit.subspan(at + kRecordHeaderBytes);
    const size_t bytes = std::min<size_t>(LoadBigEndian<uint32_t>(&header[32]), rest.size());
    // Some keep a wrong CRC of their data, as damage leaves it.
    if (header[40] != 0) StoreBigEndian(&header[40], Crc32c(rest.first(bytes)));
    StoreBigEndian(&header[44], Crc32c(header.first(44)));
  }
}

bool OpenLog(const std::string& identity, const std::string& records) {
  LoneMember member;
  if (!SealedRecord(*Must(member.disk.Create("node"))).Save(identity).ok()) return false;
  std::string unit = volume::UnitHeader(kUnitStamp);
  unit.resize(volume::kFirstRecordAt);
  (unit += records).resize(kUnitBytes);
  MendRecordCrcs(Writable(unit));
  Must(Must(member.disk.Create("log-0"))->Write(0, AsBytes(unit)));
  const Result<volume::WriteLog::Contents> contents = member.log.Open();
  if (!Accepted(contents)) return false;
  std::vector<uint8_t> buffer;
  for (const volume::WriteLog::RecordPtr& record : contents->records) {
    Require(Must(record->Read(buffer)).size() == record->entry.bytes, "a record has its bytes");
    Require(record->entry.offset + record->entry.bytes > record->entry.offset,
            "a record ends after it starts");
  }
  return !contents->records.empty();
}

Seeds RecordSeeds() {
  std::string records;
  volume::AppendRecord(kUnitStamp, 512, {9, 1, 100, 5}, AsBytes("first"), records);
  volume::AppendRecord(kUnitStamp, 568, {9, 2, 4096, 9}, AsBytes("and later"), records);
  volume::AppendRecord(kUnitStamp, 632, {}, {}, records);
  return {records};
}

Seeds IdentitySeeds() { return {Serialized<wire::volume::Identity>("node: 1 log_units: 1")}; }

bool CheckLogRecords(const std::string& records) {
  static const std::string identity = IdentitySeeds().front();
  Accepted(volume::ScanUnit(AsBytes(records + std::string(volume::kFirstRecordAt, '\0'))));
  return OpenLog(identity, records);
}

bool CheckLogIdentity(const std::string& identity) {
  static const std::string records = RecordSeeds().front();
  return OpenLog(identity, records);
}

// A body is one place. Its CRC is mended, and the other places are absent.
bool CheckSealedPlace(const std::string& body) {
  constexpr size_t kHeaderBytes = 20;
  std::string place = body;
  if (place.size() >= kHeaderBytes) {
    const std::string record =
        place.substr(kHeaderBytes, LoadBigEndian<uint32_t>(&AsBytes(place)[4]));
    StoreBigEndian(&Writable(place)[16], Crc32c(AsBytes(record), Crc32c(AsBytes(place).first(16))));
  }
  MemoryDisk disk;
  const std::unique_ptr<volume::File> file = Must(disk.Create("node"));
  Must(file->Write(0, AsBytes(place)));
  SealedRecord sealed(*file);
  wire::volume::Identity identity;
  if (!Accepted(sealed.Load(identity))) return false;
  identity.set_node(identity.node() + 1);
  if (!Accepted(sealed.Save(identity.SerializeAsString()))) return true;
  wire::volume::Identity later;
  Must(SealedRecord(*file).Load(later));
  Require(later.node() == identity.node(), "a record that is saved replaces the one before");
  return true;
}

Seeds PlaceSeeds() {
  MemoryDisk disk;
  const std::unique_ptr<volume::File> file = Must(disk.Create("node"));
  Must(SealedRecord(*file).Save(IdentitySeeds().front()));
  std::string place(40, '\0');
  Must(file->Read(0, Writable(place)));
  return {place};
}

// Loads a member, and finishes its staged batch as one that has restarted does.
bool LoadReplica(const std::string& state, const std::string& batch_file) {
  LoneMember member;
  const std::unique_ptr<volume::File> shard = Must(member.disk.Create("r.shard"));
  if (!SealedRecord(*shard).Save(state).ok()) return false;
  Must(shard->Resize(kMiB));
  Must(Must(member.disk.Create("r.batch"))->Write(0, AsBytes(batch_file)));
  const auto loaded = volume::Replica::Load(member.host, member.log, "r");
  if (!Accepted(loaded)) return false;
  volume::Replica& replica = **loaded;
  const volume::Geometry& geometry = replica.geometry();
  Require(replica.slot() >= 0 && replica.slot() < geometry.slots(), "a member has a slot");
  Must(geometry.Check(replica.state().config()));
  if (!replica.staged()) return false;
  member.executor.Spawn(replica.ApplyStaged(Millis(0)));
  member.executor.Run();
  member.executor.Stop();
  Require(Accepted(member.host.failure), "a batch that is staged lies within its shard");
  Must(geometry.Check(replica.state().progress()));
  return !replica.staged();
}

// The pages are as many bytes as `head` asks for, within reason.
std::string BatchFileOf(wire::volume::Staged head) {
  uint64_t bytes = 0;
  for (int i = 1; i < head.extents_size(); i += 2) bytes += head.extents(i);
  const std::string pages(std::min(bytes, 16 * kPageBytes), 'x');
  head.set_pages_crc32c(Crc32c(AsBytes(pages)));
  const std::string encoded = head.SerializeAsString();
  std::string header = {1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
  StoreBigEndian<uint32_t>(&Writable(header)[4], encoded.size());
  StoreBigEndian(&Writable(header)[8], Crc32c(AsBytes(encoded)));
  return header + encoded + pages;
}

Seeds StagedSeeds() {
  return {Serialized<wire::volume::Staged>(R"(
    batch { id: 4294967297 changed: 2 cuts: 5 regions: 5 order { batch: 1 slots: [1, 0] } }
    extents: [0, 4096, 4096, 4096] old_checksums: [0, 7] checksums: [1, 0])")};
}

Seeds BatchFileSeeds() {
  MemoryDisk disk;
  const std::unique_ptr<volume::File> file = Must(disk.Create("r.batch"));
  volume::StagedBatch staged;
  staged.batch.set_id(volume::FirstIdOf(1) + 1);
  Must(volume::SaveBatch(*file, staged));
  std::string content(disk.SizeOf("r.batch"), '\0');
  Must(file->Read(0, Writable(content)));
  return {content};
}

Seeds StateSeeds() {
  static const std::string state = SampleState().SerializeAsString();
  return {state};
}

bool CheckShardState(const std::string& state) {
  static const std::string batch_file = BatchFileSeeds().front();
  return LoadReplica(state, batch_file);
}

bool CheckBatchFile(const std::string& content) { return LoadReplica(StateSeeds()[0], content); }
bool CheckStaged(const wire::volume::Staged& head) { return CheckBatchFile(BatchFileOf(head)); }

}  // namespace

Family VolumeFileParsers() {
  return {
      {'l', "log-records", CheckLogRecords, RecordSeeds},
      {'i', "log-identity", CheckLogIdentity, IdentitySeeds,
       &wire::volume::Identity::default_instance()},
      {'p', "sealed-record", CheckSealedPlace, PlaceSeeds},
      {'s', "shard-state", CheckShardState, StateSeeds, &volume::State::default_instance()},
      {'b', "batch-file", CheckBatchFile, BatchFileSeeds},
      MessageParser<wire::volume::Staged, CheckStaged>('g', "staged-batch", StagedSeeds),
  };
}

}  // namespace stripeline::fuzz
