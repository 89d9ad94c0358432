#include "helper/engine/stream_input.h"

#include "helper/testing/test_cluster.h"

namespace stripeline {
namespace {

class StreamInputTest : public ::testing::Test {
 protected:
  // Sends one good frame and then the given one, and returns what the port makes of that.
  Status Deliver(const FrameHeader& header, size_t payload_bytes) {
    StreamInput input(spec_, "127.0.0.1:" + std::to_string(listener_.port()), pool_, cap_);
    SL_TRY(input.Connect());
    std::optional<Socket> sender;
    EXPECT_TRUE(Eventually([&] { return (sender = *listener_.Accept()).has_value(); }));
    Bytes frames(2 * kFrameHeaderBytes + 1024 + payload_bytes, 7);
    SealFrame(spec_.HeaderAt(0), MutableByteView(frames).first(kFrameHeaderBytes + 1024));
    SealFrame(header, MutableByteView(frames).subspan(kFrameHeaderBytes + 1024));
    EXPECT_EQ(*sender->Write(frames), frames.size());

    Result<ByteView> view = ByteView();
    const auto peeked = [&] { return !(view = input.Peek()).ok() || !view->empty(); };
    EXPECT_TRUE(Eventually(peeked));
    EXPECT_EQ(view->size(), 1024);
    input.Consume(1024);
    EXPECT_TRUE(Eventually(peeked));
    return view.ok() ? Status() : view.error();
  }

  const StreamSpec spec_{{{42, 2}, false, 5}, "sender", 1500, 1024};
  const Listener listener_ = *Listener::Open({"127.0.0.1", 0});
  ConnectionPool pool_;
  BandwidthCap cap_{0};
};

TEST_F(StreamInputTest, Hdfs15240OnlyThisAttemptsNextFrameIsTaken) {
  const FrameHeader due = spec_.HeaderAt(1024);
  std::vector<FrameHeader> strays(6, due);
  strays[0].attempt.attempt = 1;
  strays[1].attempt.plan = 41;
  strays[2].stream = 6;
  strays[3].offset = 0;
  strays[4].offset = 1025;
  strays[5].kind = FrameHeader::Kind::kControl;
  for (const FrameHeader& stray : strays) {
    EXPECT_TRUE(FailsWith(Deliver(stray, 400), ErrorCode::kProtocol, "late or stray"));
  }
  EXPECT_TRUE(FailsWith(Deliver(due, 0), ErrorCode::kProtocol, "late or stray"));
  EXPECT_TRUE(FailsWith(Deliver(due, 477), ErrorCode::kProtocol, "late or stray"));
  EXPECT_TRUE(FailsWith(Deliver(due, 1025), ErrorCode::kProtocol, "over the limit"));
  EXPECT_TRUE(IsOk(Deliver(due, 476)));
}

}  // namespace
}  // namespace stripeline
