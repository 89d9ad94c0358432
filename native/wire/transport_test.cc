// Frames, control channels, the pool and the local socket, over real sockets.
#include <fcntl.h>
#include <sys/stat.h>

#include <thread>

#include "base/testing/support.h"
#include "wire/connection_pool.h"
#include "wire/control_channel.h"
#include "wire/local_channel.h"

#include "wire/task.pb.h"

namespace stripeline {
namespace {

TimePoint Soon() { return Clock::now() + std::chrono::seconds(30); }

void AwaitReadable(int fd) {
  WaitSet waits(Soon());
  waits.Readable(fd);
  waits.Wait();
}

wire::Error Text(size_t bytes) {
  wire::Error message;
  message.set_message(std::string(bytes, 'x'));
  return message;
}

TEST(FrameTest, HasTheDocumentedLayoutAndNoticesAnyFlippedBit) {
  std::vector<uint8_t> frame(kFrameHeaderBytes + 1, 0xee);
  const FrameHeader header{FrameHeader::Kind::kData, {0x0102030405060708, 9}, 10, 1ULL << 33};
  SealFrame(header, frame);
  const std::vector<uint8_t> expected = {1, 2, 0, 0, 0, 0, 0, 1,  1, 2, 3, 4, 5, 6, 7, 8,
                                         0, 0, 0, 9, 0, 0, 0, 10, 0, 0, 0, 2, 0, 0, 0, 0};
  EXPECT_TRUE(std::equal(expected.begin(), expected.end(), frame.begin()));
  EXPECT_EQ(OpenFrame(frame)->header, header);
  for (size_t bit = 0; bit < 8 * frame.size(); ++bit) {
    std::vector<uint8_t> damaged = frame;
    damaged[bit / 8] ^= 1 << (bit % 8);
    EXPECT_TRUE(FailsWith(OpenFrame(damaged), ErrorCode::kProtocol, "CRC")) << bit;
  }
}

class TcpTest : public ::testing::Test {
 protected:
  Socket Accept() {
    AwaitReadable(listener_.fd());
    return **listener_.Accept();
  }

  const Listener listener_ = *Listener::Open({"127.0.0.1", 0});
  const std::string address_ = "127.0.0.1:" + std::to_string(listener_.port());
  ConnectionPool pool_;
};

TEST_F(TcpTest, FramesSurviveAnyCuttingOfTheirBytes) {
  const Socket sender = *pool_.Take(address_);
  const Socket receiver = Accept();
  std::mt19937_64 random(1);
  std::vector<std::vector<uint8_t>> payloads;
  std::vector<uint8_t> bytes;
  for (int i = 0; i < 300; ++i) {
    payloads.push_back(RandomBytes(random() % (i % 10 == 0 ? 5000 : 100), i));
    const size_t start = bytes.size();
    bytes.resize(start + kFrameHeaderBytes);
    bytes.insert(bytes.end(), payloads.back().begin(), payloads.back().end());
    SealFrame({}, MutableByteView(bytes).subspan(start));
  }
  FrameReader reader(256, 5000);
  std::vector<std::vector<uint8_t>> received;
  ByteView unsent = bytes;
  for (const TimePoint deadline = Soon(); received.size() < 300 && Clock::now() < deadline;) {
    unsent = unsent.subspan(*sender.Write(unsent.first(std::min(unsent.size(), random() % 300))));
    while (const std::optional<Frame> frame = *reader.Next(receiver)) {
      received.emplace_back(frame->payload.begin(), frame->payload.end());
    }
  }
  EXPECT_TRUE(received == payloads);
}

TEST_F(TcpTest, AControlChannelCarriesMessagesUpToItsLimitAndOfOneAttempt) {
  ControlChannel sender(*pool_.Take(address_), AttemptId{7, 1});
  ControlChannel receiver(Accept());
  EXPECT_TRUE(FailsWith(sender.Send(Text(kMaxControlBytes)), ErrorCode::kInvalidArgument, "limit"));
  ASSERT_TRUE(IsOk(sender.Send(Text(kMaxControlBytes - 10))));
  wire::Error message;
  while (!*receiver.Receive(message)) ASSERT_TRUE(IsOk(sender.Flush()));
  EXPECT_EQ(message.message().size(), kMaxControlBytes - 10);

  ControlChannel late(std::move(sender).TakeSocket(), AttemptId{7, 2});
  ASSERT_TRUE(IsOk(late.Send(Text(1))));
  AwaitReadable(receiver.socket().fd());
  EXPECT_TRUE(FailsWith(receiver.Receive(message), ErrorCode::kProtocol, "late"));
}

TEST_F(TcpTest, ThePoolReusesOnlyConnectionsThatAreOpenAndQuiet) {
  pool_.Give(*pool_.Take(address_));
  std::optional<Socket> accepted = Accept();
  Socket socket = *pool_.Take(address_);
  EXPECT_EQ(pool_.dialled(), 1);

  ASSERT_EQ(*accepted->Write(AsBytes("late")), 4);
  AwaitReadable(socket.fd());
  pool_.Give(std::move(socket));
  socket = *pool_.Take(address_);
  EXPECT_EQ(pool_.dialled(), 2);

  Accept();
  AwaitReadable(socket.fd());
  pool_.Give(std::move(socket));
  EXPECT_TRUE(IsOk(pool_.Take(address_)));
  EXPECT_EQ(pool_.dialled(), 3);
}

TEST_F(TcpTest, AnIdleConnectionIsClosedForItsAgeWhicheverPeerIsAskedFor) {
  struct Connection {
    Socket socket;
  };
  IdleConnections<Connection> idle(/*limit=*/1, /*lifetime=*/Millis(0));
  idle.Give({*pool_.Take(address_)});
  const Socket accepted = Accept();
  std::this_thread::sleep_for(Millis(1));
  EXPECT_FALSE(idle.Take({"127.0.0.2", listener_.port()}));
  std::array<uint8_t, 1> room{};
  EXPECT_TRUE(FailsWith(ReadSome(accepted, room, Soon()), ErrorCode::kUnavailable, "hung up"));
}

TEST(LocalChannelTest, CarriesMessagesAndDescriptorsWithinDeadlines) {
  const TempDir dir;
  const Fd listener = *LocalChannel::Listen(dir / "sock");
  const LocalChannel shim = *LocalChannel::Connect(dir / "sock");
  LocalChannel helper = *LocalChannel::Accept(listener);
  wire::Error message;
  EXPECT_TRUE(FailsWith(helper.Receive(message, Clock::now()), ErrorCode::kTimedOut));

  ASSERT_TRUE(IsOk(ReplaceFile(dir / "file", "12345")));
  ASSERT_TRUE(IsOk(shim.Send(Text(100'000), Soon(), {OpenFile(dir / "file", O_RDONLY)->get()})));
  const std::vector<Fd> descriptors = *helper.Receive(message, Soon());
  EXPECT_EQ(message.message().size(), 100'000);
  ASSERT_EQ(descriptors.size(), 1);
  EXPECT_EQ(*FileSize(descriptors[0]), 5);

  EXPECT_TRUE(FailsWith(shim.Send(Text(200'000), Soon()), ErrorCode::kInvalidArgument));
  shim.Shutdown();
  EXPECT_TRUE(FailsWith(helper.Receive(message, Soon()), ErrorCode::kUnavailable));
}

TEST(LocalChannelTest, ListensPrivatelyAndReplacesOnlyAStaleSocket) {
  const TempDir dir;
  std::optional<Fd> listener = *LocalChannel::Listen(dir / "sock");
  struct stat info {};
  ASSERT_EQ(::stat((dir / "sock").c_str(), &info), 0);
  EXPECT_EQ(info.st_mode & 0777, 0600);
  EXPECT_TRUE(FailsWith(LocalChannel::Listen(dir / "sock"), ErrorCode::kBusy, "another helper"));
  listener.reset();
  EXPECT_TRUE(IsOk(LocalChannel::Listen(dir / "sock")));

  ASSERT_TRUE(IsOk(ReplaceFile(dir / "file", "precious")));
  EXPECT_TRUE(FailsWith(LocalChannel::Listen(dir / "file"), ErrorCode::kAlreadyExists));
}

}  // namespace
}  // namespace stripeline
