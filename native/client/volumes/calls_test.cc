#include "client/volumes/calls.h"

#include "base/testing/ports.h"
#include "base/testing/support.h"
#include "base/version.h"
#include "client/volumes/volume.h"
#include "wire/volume.pb.h"

namespace stripeline::client {
namespace {

// The test plays the helper, between the steps of a call.
class VolumeCallsTest : public testing::Test {
 protected:
  static TimePoint Soon() { return Clock::now() + std::chrono::seconds(30); }

  static std::string Framed(const std::string& payload) {
    std::vector<uint8_t> frame(kFrameHeaderBytes);
    frame.insert(frame.end(), payload.begin(), payload.end());
    SealFrame({}, frame);
    return {frame.begin(), frame.end()};
  }

  // Takes a new connection, and answers its greeting.
  void Welcome(VolumeCalls::Call& call) {
    WaitSet waits(Soon());
    waits.Readable(listener_.fd());
    waits.Wait();
    helper_ = **listener_.Accept();
    wire::volume::Greeting greeting;
    greeting.set_protocol_version(kProtocolVersion);
    Say(Framed(greeting.SerializeAsString()));
    while (!call.was_sent()) ASSERT_TRUE(IsOk(call.Await(Clock::now())));
  }

  void Say(const std::string& bytes) {
    ASSERT_TRUE(IsOk(WriteAll(helper_.value(), AsBytes(bytes), Soon())));
  }

  VolumeCalls::Call Start(std::string request = "request") {
    return *calls_.Start("127.0.0.1:" + std::to_string(listener_.port()), std::move(request));
  }

  const Listener listener_ = *Listener::Open({"127.0.0.1", 0});
  std::optional<Socket> helper_;
  VolumeCalls calls_{nullptr};
};

TEST_F(VolumeCallsTest, AConnectionServesAgainUntilItBringsAStrayFrame) {
  VolumeCalls::Call first = Start();
  Welcome(first);
  Say(Framed("one"));
  EXPECT_EQ(*first.Await(Soon()), "one");

  VolumeCalls::Call second = Start();
  EXPECT_TRUE(second.was_sent()) << "it needs no greeting";
  Say(Framed("two") + Framed("stray"));
  EXPECT_EQ(*second.Await(Soon()), "two");
  EXPECT_FALSE(Start().was_sent());
}

TEST_F(VolumeCallsTest, AConnectionIsGivenUpIfTheReplyOvertookTheRequest) {
  VolumeCalls::Call call = Start(std::string(32 * kMiB, 'x'));
  Welcome(call);
  Say(Framed("early"));
  EXPECT_EQ(*call.Await(Soon()), "early");
  EXPECT_FALSE(Start().was_sent());
}

TEST_F(VolumeCallsTest, ADamagedReplyIsAFailureThatMayPass) {
  VolumeCalls::Call call = Start();
  Welcome(call);
  std::string damaged = Framed("reply");
  damaged.back() ^= 1;
  Say(damaged);
  EXPECT_TRUE(FailsWith(call.Await(Soon()), ErrorCode::kUnavailable, "CRC"));
}

TEST(VolumeOpenTest, ANameThatNoHelperCouldParseIsRefusedWithoutAsking) {
  const ClosedPort closed;
  const auto cluster =
      std::make_shared<VolumeCluster>(std::vector{closed.address().ToString()}, nullptr);
  EXPECT_TRUE(FailsWith(Volume::Open(cluster, "caf\xe9"), ErrorCode::kInvalidArgument, "UTF-8"));
  EXPECT_TRUE(FailsWith(Volume::Open(cluster, "caf\u00e9"), ErrorCode::kUnavailable));
}

}  // namespace
}  // namespace stripeline::client
