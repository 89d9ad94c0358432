// Real helpers make changed copies of a group of the plain store, called as a writer calls them.
#include "base/version.h"
#include "client/reads/reader.h"
#include "coding/testing/groups.h"
#include "helper/testing/test_cluster.h"
#include "wire/convert.h"

namespace stripeline {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;

constexpr int kPatchNodes = 7;
constexpr uint64_t kPatchedBytes = 100 * kCell + 1000;

// Block i is on node i. The batch is on nodes 5 and 2, and node 6 drives.
class PatchTest : public ::testing::Test {
 protected:
  void SetUp() override {
    call_.set_protocol_version(kProtocolVersion);
    call_.set_checksum_chunk_bytes(512);
    call_.mutable_patch()->set_base_id(group_.group.id);
    call_.mutable_patch()->set_base_generation(group_.group.generation);
    group_.group.id += 1000;
    *call_.mutable_group() = cluster_.Request(group_, {}).task().group();
    for (int index = 0; index < 5; ++index) {
      wire::EncodeTarget& target = *call_.add_targets();
      target.set_index(index);
      target.mutable_node()->set_id(TestCluster::Name(index));
      target.mutable_node()->set_rack(index < 3 ? "/data" : "/parity");
    }
    for (int node = 0; node < kPatchNodes; ++node)
      cluster_.helper(6).directory().Learn(cluster_.Node(node));
  }

  void Change(const Ranges& changes) {
    Bytes file(kPatchedBytes);
    for (uint64_t at = 0; at < kPatchedBytes; ++at) {
      file[at] = group_.blocks[at / kCell % 3][at / kCell / 3 * kCell + at % kCell];
    }
    Bytes batch;
    for (const Extent& change : changes) {
      wire::EncodeCall::Range& range = *call_.mutable_patch()->add_changes();
      range.set_offset(change.offset);
      range.set_bytes(change.bytes);
      const Bytes fresh = RandomBytes(change.bytes, change.offset + 1);
      std::ranges::copy(fresh, &file[change.offset]);
      batch.insert(batch.end(), fresh.begin(), fresh.end());
    }
    group_.blocks = EncodeGroup(group_.group.stripe, file);
    const BlockRef block{"plain", group_.group.pool, 5000, 1, batch.size()};
    wire::EncodeSource& source = *call_.add_sources();
    *source.mutable_block() = Encode(block);
    for (const int node : {5, 2}) {
      cluster_.Put(node, block, batch);
      source.add_replicas()->set_id(TestCluster::Name(node));
    }
    source.mutable_replicas(0)->set_rack("/data");
  }

  wire::ReadReply Call() {
    const auto reply = client_.Encode(cluster_.helper(6).client_address().ToString(),
                                      call_.SerializeAsString(), {});
    wire::ReadReply parsed;
    EXPECT_TRUE(IsOk(reply) && parsed.ParseFromString(reply->message));
    return parsed;
  }

  wire::PatchCosts ExpectStored(const Indices& indices = {0, 1, 2, 3, 4}) {
    const wire::ReadReply reply = Call();
    EXPECT_EQ(reply.error().message(), "");
    EXPECT_THAT(reply.stored(), SizeIs(indices.size()));
    for (const int index : indices) EXPECT_TRUE(cluster_.Holds(index, group_, index));
    return reply.costs();
  }

  TestCluster cluster_{kPatchNodes};
  TestGroup group_ = cluster_.AddGroup("rs-3-2", kCell, kPatchedBytes);
  wire::EncodeCall call_;
  client::Reader client_{nullptr, Millis(30'000), Millis(0)};
};

TEST_F(PatchTest, OnlyDeltasTravelAndEachCrossesRacksOnce) {
  Change({{3, 100}, {kCell * 4 - 10, 30}, {kPatchedBytes - 1, 1}});
  const wire::PatchCosts costs = ExpectStored();
  EXPECT_EQ(costs.cross_rack_bytes(), 131);
  EXPECT_EQ(costs.planned_cross_rack_bytes(), 131);
  EXPECT_LE(costs.sent_bytes(), 4 * 131);
}

TEST_F(PatchTest, ChangesMayBeManyAndLarge) {
  Ranges changes;
  for (uint64_t number = 0; number < kMaxPatchChanges - 1; ++number)
    changes.push_back({number * 701, 1 + number % 700});
  changes.push_back({45 * kCell + 7, 55 * kCell});
  Change(changes);
  const wire::PatchCosts costs = ExpectStored();
  EXPECT_EQ(costs.cross_rack_bytes(), costs.planned_cross_rack_bytes());
}

TEST_F(PatchTest, WithoutChangesNothingTravels) { EXPECT_EQ(ExpectStored().sent_bytes(), 0); }

TEST_F(PatchTest, AFlippedBitIsNeverInstalled) {
  Change({{3, 100}, {kCell, 100}});
  for (const int node : {0, 5}) ASSERT_TRUE(IsOk(cluster_.helper(node).faults().Arm("flip_bit")));
  ExpectStored();
  EXPECT_GE(cluster_.Metric("stripeline_patch_mismatches_total"), 1);
}

TEST_F(PatchTest, GoesAroundADeadReplicaAndNamesADeadTarget) {
  Change({{3, 100}});
  cluster_.Stop(5);
  cluster_.Stop(4);
  EXPECT_THAT(Call().unreachable(), ElementsAre(4));
  EXPECT_TRUE(cluster_.Lacks(0, group_, 0));
  call_.mutable_targets()->RemoveLast();
  ExpectStored({0, 1, 2, 3});
}

TEST_F(PatchTest, NeverWritesOverItsBase) {
  Change({{3, 100}});
  call_.mutable_patch()->set_base_id(group_.group.id);
  EXPECT_THAT(Call().error().message(), HasSubstr("id of a source"));
}

}  // namespace
}  // namespace stripeline
