#include "helper/identity.h"

#include "base/testing/support.h"

namespace stripeline {
namespace {

TEST(IdentityTest, ExpectsPeersToBeLaidOutLikeItself) {
  Identity identity("me", {"0.0.0.0", 9890});
  wire::Node peer;
  peer.set_id("peer");
  peer.set_datanode_address("127.0.0.7:20000");
  EXPECT_TRUE(FailsWith(identity.GuessAddress(peer), ErrorCode::kNotFound, "peer"));

  identity.SetDataNode(Identity::DataNode{"uuid", {"127.0.0.5", 9866}});
  EXPECT_EQ(*identity.GuessAddress(peer), "127.0.0.7:20024");
  peer.set_datanode_address("127.0.0.7:65530");
  EXPECT_TRUE(FailsWith(identity.GuessAddress(peer), ErrorCode::kNotFound));
  peer.set_id("uuid");
  EXPECT_EQ(*identity.GuessAddress(peer), "127.0.0.5:9890");
}

}  // namespace
}  // namespace stripeline
