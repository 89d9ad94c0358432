#include "volume/system/link.h"

#include <sys/socket.h>

#include <future>

#include "base/testing/support.h"

namespace stripeline::volume {
namespace {

TEST(VolumeLinkTest, AnUrgentMessageTakesThoseAtLeisureAlongInOrder) {
  std::array<int, 2> ends{};
  ASSERT_EQ(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), 0);
  std::vector<Reply> sent(4);
  for (size_t i = 0; i < sent.size(); ++i) sent[i].set_data(std::string(300'000 + i, 'a'));
  std::vector<size_t> received;
  size_t held = 0;
  std::promise<void> all_arrived;
  std::shared_ptr<Link> sender;
  EventLoop loop;
  const auto ignore_close = [](Link& /*link*/, const Error& /*cause*/) {};
  const auto take = [&](Link& /*link*/, uint64_t call, ByteView message) {
    received.push_back(message.size());
    if (call == 1) {
      sender->Send(2, sent[1], std::chrono::hours(1));
      sender->Send(3, sent[2], std::chrono::hours(1));
      held = sender->unsent_bytes();
      sender->Send(4, sent[3]);
    }
    if (call == sent.size()) all_arrived.set_value();
    return Status();
  };
  ASSERT_TRUE(IsOk(loop.Start()));
  loop.Post([&] {
    std::make_shared<Link>(loop, Socket(Fd(ends[0]), ""), kMiB)->Start({take, ignore_close});
    sender = std::make_shared<Link>(loop, Socket(Fd(ends[1]), ""), kMiB);
    sender->Start({take, ignore_close});
    sender->Send(1, sent[0], Millis(20));
  });
  ASSERT_EQ(all_arrived.get_future().wait_for(std::chrono::minutes(1)), std::future_status::ready);
  loop.Stop();
  EXPECT_GT(held, 550'000);
  ASSERT_EQ(received.size(), sent.size());
  for (size_t i = 0; i < sent.size(); ++i) EXPECT_EQ(received[i], sent[i].ByteSizeLong());
}

}  // namespace
}  // namespace stripeline::volume
