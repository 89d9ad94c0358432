// Real helpers make groups of the plain store's blocks, called as the job calls them.
#include <fcntl.h>

#include "base/version.h"
#include "client/reads/reader.h"
#include "helper/testing/test_cluster.h"
#include "wire/convert.h"

namespace stripeline {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

constexpr int kEncodeNodes = 7;
constexpr uint64_t kSourceBytes = 7 * kCell + 1000;
constexpr uint64_t kEncodedBytes = 4 * kSourceBytes - 5;

// The oracle is a group that the cluster has encoded by itself. Its data, cut into replicated
// blocks, must come out the same under another id. Block i goes to node i.
class EncodeTest : public ::testing::Test {
 protected:
  void SetUp() override {
    Bytes file(kEncodedBytes);
    for (uint64_t at = 0; at < kEncodedBytes; ++at) {
      file[at] = group_.blocks[at / kCell % 3][at / kCell / 3 * kCell + at % kCell];
    }
    group_.group.id += 1000;
    call_.set_protocol_version(kProtocolVersion);
    *call_.mutable_group() = cluster_.Request(group_, {}).task().group();
    call_.set_checksum_type(2);
    call_.set_checksum_chunk_bytes(512);
    for (int number = 0; number < 4; ++number) {
      const ByteView rest = ByteView(file).subspan(number * kSourceBytes);
      AddSource(number, rest.first(std::min<size_t>(kSourceBytes, rest.size())));
    }
    for (int index = 0; index < 5; ++index) {
      wire::EncodeTarget& target = *call_.add_targets();
      target.set_index(index);
      target.mutable_node()->set_id(TestCluster::Name(index));
    }
    for (int node = 0; node < kEncodeNodes; ++node) Driver().directory().Learn(cluster_.Node(node));
  }

  // On nodes 2 to 5. Node 6 only drives.
  void AddSource(int number, ByteView bytes) {
    const BlockRef block{"plain", group_.group.pool, 5000 + number, 1, bytes.size()};
    wire::EncodeSource& source = *call_.add_sources();
    *source.mutable_block() = Encode(block);
    for (const int node : {2 + number, 2 + (number + 1) % 4}) {
      cluster_.Put(node, block, {bytes.begin(), bytes.end()});
      source.add_replicas()->set_id(TestCluster::Name(node));
    }
  }

  Helper& Driver() { return cluster_.helper(6); }

  wire::ReadReply Call(MutableByteView out = {}) {
    const auto reply =
        client_.Encode(Driver().client_address().ToString(), call_.SerializeAsString(), out);
    wire::ReadReply parsed;
    EXPECT_TRUE(IsOk(reply) && parsed.ParseFromString(reply->message));
    return parsed;
  }

  void ExpectAllStored(const wire::ReadReply& reply) {
    EXPECT_EQ(reply.error().message(), "");
    EXPECT_THAT(reply.stored(), SizeIs(5));
    for (int index = 0; index < 5; ++index) EXPECT_TRUE(cluster_.Holds(index, group_, index));
  }

  void ExpectNothingOn(const Indices& nodes) {
    for (const int node : nodes) {
      EXPECT_TRUE(cluster_.Lacks(node, group_, node));
      EXPECT_TRUE(Eventually([&] { return !cluster_.HasStagedFiles(node); }));
    }
  }

  double Retries(const std::string& cause) const {
    return cluster_.Metric("stripeline_archive_retries_total", {{"cause", cause}});
  }

  TestCluster cluster_{kEncodeNodes};
  TestGroup group_ = cluster_.AddGroup("rs-3-2", kCell, kEncodedBytes);
  wire::EncodeCall call_;
  client::Reader client_{nullptr, Millis(30'000), Millis(0)};
};

TEST_F(EncodeTest, StoresEveryBlockAndASecondCallFindsThem) {
  ExpectAllStored(Call());
  ExpectAllStored(Call());
  EXPECT_EQ(cluster_.Metric("stripeline_archive_blocks_total"), 5);
}

TEST_F(EncodeTest, GoesAroundADeadAndACorruptReplica) {
  cluster_.Stop(5);
  const BlockRef first = Decode(call_.sources(0).block());
  const Fd file = *OpenFile(cluster_.BlockPath(2, first), O_WRONLY);
  ASSERT_TRUE(IsOk(WriteAt(file, 0, Bytes(kSourceBytes, 1))));
  call_.mutable_sources(0)->mutable_replicas()->RemoveLast();
  const wire::ReadReply refused = Call();
  EXPECT_THAT(refused.error().message(), HasSubstr("fails its stored checksum"));
  ExpectNothingOn({0, 1, 2, 3, 4});

  call_.mutable_sources(0)->add_replicas()->set_id("n3");
  ExpectAllStored(Call());
  EXPECT_GE(Retries("unavailable"), 1);
}

TEST_F(EncodeTest, AFlippedBitIsNeverInstalled) {
  for (int node = 2; node < 6; ++node)
    ASSERT_TRUE(IsOk(cluster_.helper(node).faults().Arm("flip_bit")));
  ExpectAllStored(Call());
  EXPECT_GE(Retries("result_mismatch"), 1);
}

TEST_F(EncodeTest, ATargetWithoutAHelperIsNamedAndItsBlockCanBeStreamed) {
  cluster_.Stop(1);
  const wire::ReadReply refused = Call();
  EXPECT_THAT(refused.unreachable(), ElementsAre(1));
  EXPECT_THAT(refused.stored(), IsEmpty());
  ExpectNothingOn({0, 2, 3, 4});

  call_.mutable_targets()->DeleteSubrange(1, 1);
  EXPECT_THAT(Call().stored(), ElementsAre(0, 2, 3, 4));
  EXPECT_TRUE(cluster_.Holds(4, group_, 4));

  call_.mutable_targets()->DeleteSubrange(1, 3);
  for (const int index : {1, 4}) {
    call_.mutable_targets(0)->set_index(index);
    Bytes block(group_.blocks[index].size());
    for (uint64_t offset = 0; offset < block.size(); offset += kCell) {
      call_.mutable_streamed()->set_offset(offset);
      call_.mutable_streamed()->set_bytes(std::min(kCell, block.size() - offset));
      EXPECT_FALSE(
          Call(MutableByteView(block).subspan(offset, call_.streamed().bytes())).has_error());
    }
    EXPECT_EQ(block, group_.blocks[index]);
  }
}

TEST_F(EncodeTest, ACellThatIsSpoiltOnItsWayToTheEncoderIsNeverStreamed) {
  // Node 3 encodes the fifth stripe, and gets its end from node 4.
  constexpr uint64_t kOffset = 4 * kCell;
  call_.mutable_targets()->DeleteSubrange(0, 4);
  call_.mutable_streamed()->set_offset(kOffset);
  call_.mutable_streamed()->set_bytes(kCell);
  ASSERT_TRUE(IsOk(cluster_.helper(4).faults().Arm("flip_bit")));
  Bytes cell(kCell);
  EXPECT_FALSE(Call(cell).has_error());
  EXPECT_TRUE(std::ranges::equal(cell, ByteView(group_.blocks[4]).subspan(kOffset, kCell)));
  EXPECT_EQ(cluster_.Metric("stripeline_faults_fired_total", {{"fault", "flip_bit"}}), 1);
  EXPECT_EQ(Retries("result_mismatch"), 1);
}

TEST_F(EncodeTest, ACapHoldsItBackUntilItsDeadline) {
  call_.set_bytes_per_second(100'000);
  call_.set_deadline_ms(1000);
  EXPECT_EQ(Decode(Call().error()).code, ErrorCode::kTimedOut);
  ExpectNothingOn({0, 1, 2, 3, 4});
  EXPECT_LT(cluster_.Metric("stripeline_network_bytes_total", {{"direction", "sent"}}),
            kEncodedBytes / 4);
}

TEST_F(EncodeTest, AllButStopsWhileARepairRuns) {
  const TestGroup damaged = cluster_.AddGroup("rs-4-2", kCell, 4 * kCell, 2);
  wire::RepairRequest request = cluster_.Request(damaged, {{0, 6}});
  request.set_paced(true);
  TestShim shim(cluster_.SocketPath(6));
  const uint64_t repair = shim.StartRepair(request);
  ASSERT_TRUE(Eventually([this] { return cluster_.HasStagedFiles(6); }));
  call_.set_deadline_ms(400);
  EXPECT_EQ(Decode(Call().error()).code, ErrorCode::kTimedOut);

  wire::ShimMessage grant;
  grant.set_call(repair);
  grant.mutable_grant()->set_offset(kCell);
  shim.Send(grant);
  EXPECT_EQ(shim.AwaitResult(repair).outcome(), wire::RepairResult::OUTCOME_REBUILT);
  call_.clear_deadline_ms();
  ExpectAllStored(Call());
}

TEST_F(EncodeTest, RefusesCallsThatMakeNoSense) {
  const wire::EncodeCall sound = call_;
  const auto refusal = [&] {
    const wire::ReadReply reply = Call();
    call_ = sound;
    return reply.error().message();
  };
  call_.set_checksum_chunk_bytes(1000);
  EXPECT_THAT(refusal(), HasSubstr("dfs.bytes-per-checksum"));
  call_.mutable_sources(0)->mutable_block()->set_store("hdfs");
  EXPECT_THAT(refusal(), HasSubstr("another store"));
  call_.mutable_sources(0)->mutable_block()->set_id(group_.group.id);
  EXPECT_THAT(refusal(), HasSubstr("id of a source"));
  call_.mutable_targets(0)->set_index(0x80000000);
  EXPECT_THAT(refusal(), HasSubstr("out of range"));
  call_.mutable_sources(0)->clear_replicas();
  call_.mutable_sources(0)->add_replicas()->set_id("127.0.0.1:1");
  EXPECT_THAT(refusal(), HasSubstr("no helper can read"));
}

}  // namespace
}  // namespace stripeline
