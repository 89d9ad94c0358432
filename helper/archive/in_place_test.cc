// Real helpers work on a stripe of whole blocks in the plain store, called as the job and the guard
// call them.
#include <filesystem>
#include <random>

#include "base/version.h"
#include "client/reads/reader.h"
#include "helper/testing/test_cluster.h"
#include "plan/testing/reference.h"
#include "wire/convert.h"

namespace stripeline {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr int kSpareNode = 5;  // It also drives.

// Jerasure-3-2, with block i on node i and, for data, on the next as well.
class InPlaceTest : public ::testing::Test {
 protected:
  void SetUp() override {
    std::mt19937 random(1);
    const Code code = *Code::Parse("jerasure-3-2");
    for (int data = 0; data < 3; ++data) {
      blocks_[data].resize(data == 1 ? 70'001 : 800'000);
      for (uint8_t& byte : blocks_[data]) byte = random();
      for (const int parity : {3, 4})
        reference::AddTo(blocks_[parity], blocks_[data], code.row(parity)[data]);
      for (const int node : {data, (data + 1) % 3}) cluster_.Put(node, Block(data), blocks_[data]);
    }
    group_.set_store("plain");
    group_.set_pool("pool");
    group_.set_code(code.name());
    for (int index = 0; index < 5; ++index) {
      wire::Group::Member& member = *group_.add_members();
      member.set_id(Block(index).id);
      member.set_generation(Block(index).generation);
      member.set_bytes(Block(index).bytes);
      cluster_.helper(kSpareNode).directory().Learn(cluster_.Node(index));
    }
  }

  BlockRef Block(int index) const {
    return {"plain", "pool", 700 - 10 * index, 3U + index, blocks_[index].size()};
  }

  wire::EncodeCall CallWith(const Indices& sources, const std::map<int, int>& targets) const {
    wire::EncodeCall call;
    call.set_protocol_version(kProtocolVersion);
    *call.mutable_group() = group_;
    call.set_checksum_type(2);
    call.set_checksum_chunk_bytes(512);
    call.mutable_in_place()->set_fingerprint_seed(42);
    *call.mutable_in_place()->mutable_fingerprints() = encoded_.fingerprints();
    for (const int index : sources) {
      wire::EncodeSource& source = *call.add_sources();
      *source.mutable_block() = Encode(Block(index));
      source.add_replicas()->set_id(TestCluster::Name(index));
    }
    for (const auto& [index, node] : targets) {
      call.add_targets()->set_index(index);
      call.mutable_targets()->rbegin()->mutable_node()->set_id(TestCluster::Name(node));
    }
    return call;
  }

  std::string Driver() { return cluster_.helper(kSpareNode).client_address().ToString(); }

  static wire::ReadReply Parse(const Result<client::ReadReply>& reply) {
    wire::ReadReply parsed;
    EXPECT_TRUE(IsOk(reply) && parsed.ParseFromString(reply->message));
    return parsed;
  }

  wire::ReadReply Send(const wire::EncodeCall& call) {
    return Parse(client_.Encode(Driver(), call.SerializeAsString(), {}));
  }

  void EncodeStripe() {
    wire::EncodeCall call = CallWith({0, 1, 2}, {{3, 3}, {4, 4}});
    call.mutable_in_place()->set_encode("pipelines");
    for (int data = 0; data < 3; ++data)
      call.mutable_sources(data)->add_replicas()->set_id(TestCluster::Name((data + 1) % 3));
    encoded_ = Send(call);
    ASSERT_EQ(encoded_.error().message(), "");
    EXPECT_TRUE(Holds(3, 3) && Holds(4, 4));
  }

  wire::ReadReply Rebuild(const Indices& sources, int lost) {
    wire::EncodeCall call = CallWith(sources, {{lost, kSpareNode}});
    call.mutable_in_place()->mutable_rebuild();
    return Send(call);
  }

  // With checksums that fit.
  void Falsify(int index) {
    Bytes other = blocks_[index];
    other[5] ^= 1;
    std::filesystem::remove(cluster_.BlockPath(index, Block(index)));
    std::filesystem::remove(cluster_.BlockPath(index, Block(index)) + ".meta");
    cluster_.Put(index, Block(index), other);
  }

  bool Holds(int node, int index) const {
    const Result<Bytes> stored = cluster_.Get(node, Block(index));
    return stored.ok() && *stored == blocks_[index];
  }

  TestCluster cluster_{6};
  std::vector<Bytes> blocks_{5};
  wire::Group group_;
  wire::ReadReply encoded_;
  client::Reader client_{nullptr, Millis(30'000), Millis(30'000)};
};

TEST_F(InPlaceTest, EncodesAroundADeadReplicaAndNeverInstallsAFlippedBit) {
  cluster_.Stop(2);
  for (const int node : {0, 1}) ASSERT_TRUE(IsOk(cluster_.helper(node).faults().Arm("flip_bit")));
  EncodeStripe();
  EXPECT_GE(cluster_.Metric("stripeline_in_place_retries_total", {{"cause", "result_mismatch"}}),
            1);
}

TEST_F(InPlaceTest, ARebuildNamesAWrongSourceAndDoesWithoutIt) {
  EncodeStripe();
  Falsify(2);
  const wire::ReadReply reply = Rebuild({1, 2, 3, 4}, 0);
  EXPECT_THAT(reply.wrong(), ElementsAre(2));
  EXPECT_TRUE(Holds(kSpareNode, 0));
}

TEST_F(InPlaceTest, AShortBlockIsRebuiltAroundAWrongSourceOrNotAtAll) {
  EncodeStripe();
  Falsify(0);
  const wire::ReadReply refused = Rebuild({0, 2, 3}, 1);
  EXPECT_EQ(Decode(refused.error()).code, ErrorCode::kDisputed);
  EXPECT_FALSE(cluster_.Get(kSpareNode, Block(1)).ok());
  EXPECT_THAT(Rebuild({0, 2, 3, 4}, 1).wrong(), IsEmpty());
  EXPECT_TRUE(Holds(kSpareNode, 1));
}

TEST_F(InPlaceTest, ACopyMustBeWhatWasEncoded) {
  EncodeStripe();
  Falsify(0);
  for (const int index : {0, 2}) {
    for (const int node : {index, kSpareNode}) {
      BlockRef copy = Block(index);
      ++copy.id;
      wire::EncodeCall call = CallWith({index}, {{index, node}});
      *call.mutable_in_place()->mutable_copy() = Encode(copy);
      EXPECT_EQ(Send(call).has_error(), index == 0);
      const Result<Bytes> stored = cluster_.Get(node, copy);
      EXPECT_TRUE(index == 0 ? !stored.ok() : stored.ok() && *stored == blocks_[index]);
    }
  }
}

TEST_F(InPlaceTest, AClientReadsARangeOfALostBlock) {
  EncodeStripe();
  wire::ReadCall call;
  call.set_protocol_version(kProtocolVersion);
  *call.mutable_group() = group_;
  for (const int index : {1, 2, 3, 4}) {
    call.add_sources()->set_index(index);
    call.mutable_sources()->rbegin()->set_node(TestCluster::Name(index));
  }
  Bytes range(100'000);
  call.set_offset(60'000);
  call.set_bytes(range.size());
  EXPECT_FALSE(Parse(client_.ReadAt(Driver(), call.SerializeAsString(), range)).has_error());
  EXPECT_TRUE(std::equal(range.begin(), range.end(), blocks_[0].begin() + 60'000));
}

TEST_F(InPlaceTest, RefusesCallsThatMakeNoSense) {
  EXPECT_THAT(Rebuild({1, 2, 3}, 0).error().message(), HasSubstr("fingerprints"));
  wire::EncodeCall call = CallWith({0, 1, 2}, {{3, 3}, {4, 4}});
  call.mutable_sources(0)->mutable_block()->set_generation(99);
  EXPECT_THAT(Send(call).error().message(), HasSubstr("no member"));
  call.mutable_group()->mutable_members(4)->set_bytes(1);
  EXPECT_THAT(Send(call).error().message(), HasSubstr("as long as the longest"));
  call = CallWith({0, 1, 2}, {{3, 3}, {99, 4}});
  EXPECT_THAT(Send(call).error().message(), HasSubstr("no block 99"));
  call.clear_in_place();
  EXPECT_THAT(Send(call).error().message(), HasSubstr("has members"));
}

}  // namespace
}  // namespace stripeline
