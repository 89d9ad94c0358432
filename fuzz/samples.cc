#include "fuzz/samples.h"

#include "plan/read.h"
#include "volume/progress.h"
#include "wire/archive.pb.h"
#include "wire/convert.h"
#include "wire/coordinator.pb.h"
#include "wire/read.pb.h"

namespace stripeline::fuzz {
namespace {

constexpr const char* kStripedGroup = R"(
  group { store: "hdfs" pool: "p" id: 16 generation: 7 code: "rs-2-2"
          cell_bytes: 65536 data_bytes: 300000 })";

constexpr const char* kGroupOfMembers = R"(
  group { store: "hdfs" pool: "p" code: "jerasure-2-2" members { id: 1 bytes: 300000 }
          members { id: 2 bytes: 500 } members { id: 3 bytes: 300000 }
          members { id: 4 bytes: 300000 } })";

wire::RepairTask SampleTask(const std::string& group) {
  wire::RepairTask task;
  task.ParseFromString(Serialized<wire::RepairTask>(group + R"(
    survivors { index: 1 node { id: "a" rack: "/1" } }
    survivors { index: 2 node { id: "b" rack: "/2" } }
    survivors { index: 3 node { id: "c" rack: "/2" } last_resort: true }
    targets { index: 0 node { id: "d" rack: "/1" } placement { storage_type: "DISK" } })"));
  return task;
}

std::string SampleSource(int id, uint64_t generation, uint64_t bytes) {
  return fmt::format(R"(
    sources {{ block {{ store: "hdfs" pool: "p" id: {} generation: {} bytes: {} }} token: "t"
               replicas {{ id: "a" rack: "/1" }} replicas {{ id: "b" rack: "/2" }} }})",
                     id, generation, bytes);
}

std::string SampleTargets(std::initializer_list<int> indices) {
  std::string targets;
  for (const int index : indices) {
    targets += fmt::format(" targets {{ index: {} node {{ id: '{:c}' }} }}", index, 'b' + index);
  }
  return targets;
}

}  // namespace

Seeds SamplePlans() {
  const RepairTask task = Must(Decode(SampleTask(kStripedGroup)));
  Seeds plans = {Encode(Must(PlanRead(task, {}))).SerializeAsString()};
  for (const std::string& scheme : RepairSchemes()) {
    plans.push_back(Encode(Must(PlanRepair(scheme, task, {}))).SerializeAsString());
  }
  plans.push_back(Serialized<wire::Plan>(R"(slice_bytes: 512
    steps { node: "a" optional: true
      inputs { at { bytes: 9 count: 1 } read { block { bytes: 9 } ranges { bytes: 9 count: 1 } } }
      outputs { row: "\1" at { bytes: 9 count: 1 }
                sink { kind: KIND_CHECKSUMS ranges { bytes: 9 count: 1 } } } }
    steps { node: "a"
      inputs { at { bytes: 8 count: 1 }
               read { block { bytes: 20 } ranges { bytes: 4 stride: 6 count: 2 } } }
      outputs { row: "\2" at { bytes: 8 count: 1 }
                sink { kind: KIND_BLOCK_PART block { bytes: 8 } ranges { bytes: 8 count: 1 } } }
      outputs { row: "\3" sink { kind: KIND_ADD_TO_BASE block { id: 1 } base { id: 2 } } } })"));
  return plans;
}

Seeds SampleRepairs() {
  Seeds requests;
  for (const std::string& scheme : RepairSchemes()) {
    wire::PlanRepairRequest request;
    request.set_scheme(scheme);
    *request.mutable_task() = SampleTask(scheme == "chain" ? kGroupOfMembers : kStripedGroup);
    requests.push_back(request.SerializeAsString());
  }
  return requests;
}

Seeds SampleReadCalls() {
  return {Serialized<wire::ReadCall>(std::string(kStripedGroup) + R"(offset: 100 bytes: 70000
    sources { index: 1 node: "a" rack: "/1" token: "t" } sources { index: 2 node: "b" }
    sources { index: 3 node: "c" rack: "/2" })")};
}

Seeds SampleEncodeCalls() {
  const auto call = [](const char* group, const std::string& rest) {
    return Serialized<wire::EncodeCall>(
        fmt::format("checksum_type: 2 checksum_chunk_bytes: 512 {} {}", group, rest));
  };
  const std::string members = SampleSource(1, 0, 300000) + SampleSource(2, 0, 500);
  return {
      call(kStripedGroup,
           SampleSource(1, 1, 200000) + SampleSource(2, 1, 100000) + SampleTargets({0, 1, 2, 3})),
      call(kStripedGroup,
           SampleSource(1, 1, 300000) + SampleTargets({2}) + "streamed { offset: 5 bytes: 9 }"),
      call(kStripedGroup, SampleSource(1, 1, 100) + SampleTargets({0, 1, 2, 3}) +
                              "patch { base_id: 32 changes { offset: 65500 bytes: 100 } }"),
      call(kStripedGroup, SampleSource(18, 7, 168928) + "upkeep: UPKEEP_VERIFY"),
      call(kGroupOfMembers, members + SampleTargets({2, 3}) + "in_place { encode: 'pipelines' }"),
      call(kGroupOfMembers, SampleSource(2, 0, 500) + SampleTargets({1}) +
                                "in_place { copy { store: 'hdfs' pool: 'p' id: 9 bytes: 500 } }")};
}

Seeds SampleHeartbeats() {
  return {Serialized<wire::HeartbeatRequest>(R"(protocol_version: 1
    helper { name: "a" rack: "/1" address: "a:1" datanode_id: "d" slots: 4 }
    tallies { origin: "helper" instance: 1 counts { key: "repairs" value: 3 } }
    running { group: "p:blk_16" done_bytes: 1 total_bytes: 2 } jobs { kind: "archive" id: 1 }
    held { name: "p:blk_32" updated_unix_ms: 5 reason: "why" trusted: [1, 2] }
    controls { controls { key: "off" helper: "a" value: 1 updated_unix_ms: 5 } })")};
}

volume::State SampleState() {
  volume::State state;
  state.ParseFromString(Serialized<volume::State>(R"(slot: 1 since: 1 promised: 1 begun: 1
    spec { id: 1 name: "v" code: "rs-2-1" bytes: 65536 block_bytes: 8192 groups: 1 data_units: 2
           copies: 2 }
    config { epoch: 1 members { node: 1 } members { node: 2 } members { node: 3 } present: 7
             stale: [0, 0, 0] logs { head: 0 holders: 5 } logs { head: 1 holders: 6 } }
    logs {} logs { copy: 9 copy_epoch: 1 })"));
  *state.mutable_progress() = volume::NoProgress(Must(volume::Geometry::Of(state.spec())));
  *state.mutable_config()->mutable_progress() = state.progress();
  return state;
}

Seeds SampleJoins() {
  volume::Request request;
  *request.mutable_join()->mutable_spec() = SampleState().spec();
  *request.mutable_join()->mutable_config() = SampleState().config();
  return {request.SerializeAsString()};
}

Seeds SampleVolumeViews() {
  volume::Reply reply;
  reply.ParseFromString(Serialized<volume::Reply>(R"(data: "bytes" moved: 1 more: true
    volumes { groups { epoch: 1 leader: "a:1" heads: ["a:1", "b:1"] } })"));
  *reply.mutable_volumes(0)->mutable_spec() = SampleState().spec();
  return {reply.SerializeAsString()};
}

}  // namespace stripeline::fuzz
