#include "base/metrics.h"

#include "base/testing/ports.h"
#include "base/testing/support.h"

namespace stripeline {
namespace {

using ::testing::HasSubstr;

constexpr Metrics::Series kTasks{"tasks_total", "Tasks."};
constexpr Metrics::Series kSlots{"slots", "Slots."};
constexpr Metrics::Series kWait{"wait_seconds", "Waits."};

TEST(MetricsTest, SumsTheSeriesThatHaveTheLabels) {
  Metrics metrics;
  metrics.Count(kTasks, 2, {{"outcome", "failed"}, {"reason", "disk"}});
  metrics.Count(kTasks, 3, {{"outcome", "failed"}, {"reason", "busy"}});
  metrics.Count(kTasks, 1, {{"outcome", "done"}});
  metrics.Set(kSlots, 9);
  metrics.Set(kSlots, 4);
  EXPECT_EQ(metrics.Value("tasks_total"), 6);
  EXPECT_EQ(metrics.Value("tasks_total", {{"outcome", "failed"}}), 5);
  EXPECT_EQ(metrics.Value("tasks_total", {{"outcome", "done"}, {"reason", "disk"}}), 0);
  EXPECT_EQ(metrics.Value("slots"), 4);
  EXPECT_EQ(metrics.Value("absent"), 0);
}

TEST(MetricsTest, DropsAMisusedSeriesWithoutThrowing) {
  Metrics metrics;
  metrics.Count(kTasks);
  metrics.Set(kTasks, 7);
  metrics.Count({"not a name", ""});
  EXPECT_EQ(metrics.Value("tasks_total"), 1);
  EXPECT_EQ(metrics.Value("not a name"), 0);
}

TEST(MetricsTest, ReadsAWatchedGaugeAtEachRequest) {
  const Address address = FreeLoopbackAddress();
  std::atomic<int> reads = 0;
  Metrics metrics;
  metrics.Watch({"reads", ""}, [&] { return ++reads; });
  ASSERT_TRUE(IsOk(metrics.Serve(address)));
  EXPECT_THAT(ScrapeMetrics(address), HasSubstr("\nreads 1\n"));
  EXPECT_THAT(ScrapeMetrics(address), HasSubstr("\nreads 2\n"));
}

TEST(MetricsTest, ServesUntilDestroyedAndRefusesATakenPort) {
  const Address address = FreeLoopbackAddress();
  {
    Metrics metrics;
    ASSERT_TRUE(IsOk(metrics.Serve(address)));
    metrics.Count(kTasks, 2, {{"reason", "a\"b\n"}});
    metrics.ObserveSeconds(kWait, 0.002);
    const std::string page = ScrapeMetrics(address);
    EXPECT_THAT(page, HasSubstr(R"(tasks_total{reason="a\"b\n"} 2)"));
    EXPECT_THAT(page, HasSubstr("wait_seconds_count 1"));
    EXPECT_TRUE(FailsWith(Metrics().Serve(address), ErrorCode::kUnavailable, address.ToString()));
  }
  EXPECT_EQ(ScrapeMetrics(address), "");
}

}  // namespace
}  // namespace stripeline
