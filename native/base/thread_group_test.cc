#include "base/thread_group.h"

#include <atomic>
#include <latch>

#include "base/testing/support.h"

namespace stripeline {
namespace {

TEST(ThreadGroup, RefusesWorkOnlyWhileAllItsThreadsAreBusy) {
  std::latch release(1);
  std::atomic<int> done = 0;
  ThreadGroup group(2);
  const auto work = [&] {
    release.wait();
    ++done;
  };
  ASSERT_TRUE(IsOk(group.Start(work)));
  ASSERT_TRUE(IsOk(group.Start(work)));
  EXPECT_TRUE(FailsWith(group.Start(work), ErrorCode::kBusy, "limit of 2"));
  release.count_down();
  for (int started = 2; started < 1000;) {
    started += group.Start(work).ok() ? 1 : 0;
    std::this_thread::yield();
  }
  group.Join();
  EXPECT_EQ(done, 1000);
}

}  // namespace
}  // namespace stripeline
