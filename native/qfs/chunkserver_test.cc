#include "qfs/chunkserver.h"

#include <future>

#include "base/testing/ports.h"
#include "base/testing/support.h"

namespace stripeline::qfs {
namespace {

constexpr Millis kTestPatience{30'000};

// Reads no bytes from a chunkserver that answers with `status`.
Status ReadNothing(int64_t status) {
  const Listener listener = *Listener::Open({"127.0.0.1", 0});
  const Chunk chunk{.id = 7, .version = 1, .servers = {{"127.0.0.1", listener.port()}}};
  auto outcome =
      std::async(std::launch::async, [&] { return ReadChunk(chunk, 0, {}, kTestPatience); });
  const TimePoint deadline = Clock::now() + kTestPatience;
  WaitSet waits(deadline);
  waits.Readable(listener.fd());
  waits.Wait();
  SL_ASSIGN(const std::optional<Socket> caller, listener.Accept());
  if (!caller) return Error{ErrorCode::kTimedOut, "the chunkserver was not asked"};
  std::vector<uint8_t> room(4 * kKiB);
  SL_ASSIGN(const ByteView head, ReadSome(*caller, room, deadline));
  const Message request(std::string(head.begin(), head.end()));
  EXPECT_EQ(request.Number(kChunkId), chunk.id);
  SL_TRY(WriteAll(*caller, AsBytes(Message::ReplyTo(request, status).head()), deadline));
  return outcome.get();
}

// An overwrite counts the chunks that can be read, and a short stride leaves some of them out.
TEST(ReadChunk, ShowsWhetherAChunkIsThereEvenForNoBytes) {
  EXPECT_TRUE(IsOk(ReadNothing(0)));
  EXPECT_TRUE(FailsWith(ReadNothing(-EBADF), ErrorCode::kNotFound));
  const ClosedPort dead;
  EXPECT_TRUE(FailsWith(ReadChunk({.servers = {dead.address()}}, 0, {}, kTestPatience),
                        ErrorCode::kUnavailable));
}

}  // namespace
}  // namespace stripeline::qfs
