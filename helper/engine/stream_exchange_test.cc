#include "helper/engine/stream_exchange.h"

#include <gtest/gtest.h>

namespace stripeline {
namespace {

bool IsWoken(const Waker& waker) {
  WaitSet waits{TimePoint()};
  waits.Wait(waker);
  return waits.Fired(waker.fd());
}

TEST(StreamExchangeTest, AReceiverWakesOnlyASenderThatHasLookedForIt) {
  StreamExchange exchange([](Socket /*unused*/) {});
  const std::shared_ptr<Waker> waker = *Waker::Make();
  for (const bool has_looked : {false, true}) {
    const StreamKey key{{1, 1}, false, has_looked ? 1U : 2U};
    ASSERT_TRUE(exchange.Offer(key, waker).ok());
    EXPECT_FALSE(has_looked && exchange.Collect(key));
    ASSERT_TRUE(exchange.Pull(key, Socket(Fd(), "receiver")).ok());
    EXPECT_EQ(IsWoken(*waker), has_looked);
    EXPECT_TRUE(exchange.Collect(key));
  }
}

}  // namespace
}  // namespace stripeline
