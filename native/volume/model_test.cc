// STRIPELINE_SCHEDULES=FIRST:COUNT runs other seeds, or more.
#include "base/log.h"
#include "base/testing/support.h"
#include "base/text.h"
#include "volume/testing/schedule.h"

namespace stripeline::volume {
namespace {

Coverage RunSchedules(Ordeal ordeal, uint64_t count) {
  uint64_t first = 1;
  if (const char* given = std::getenv("STRIPELINE_SCHEDULES")) {  // NOLINT(concurrency-mt-unsafe)
    const std::string_view text = given;
    first = ParseUnsigned(text.substr(0, text.find(':'))).value();
    count = ParseUnsigned(text.substr(text.find(':') + 1)).value();
  }
#ifdef __SANITIZE_ADDRESS__
  count = (count + 3) / 4;
#endif
  SetLogLevel(count == 1 ? LogLevel::kDebug : LogLevel::kError);
  Coverage coverage;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    EXPECT_TRUE(IsOk(RunSchedule(seed, ordeal, coverage)));
  }
  EXPECT_GT(coverage.acknowledged, 10 * count);
  return coverage;
}

uint64_t CountOf(const Coverage& coverage, Event event) {
  return coverage.events[static_cast<size_t>(event)];
}

TEST(VolumeModelTest, LosesNothingWhateverStepTheLossesFollow) {
  const Coverage coverage = RunSchedules(Ordeal::kLossAtAStep, 1200);
  for (size_t step = 0; step <= static_cast<size_t>(Event::kRecycled); ++step) {
    EXPECT_GT(coverage.crashes_after[step], 0) << kEventNames[step];
  }
  EXPECT_GT(coverage.crashes_in_disk_calls, 0);
  EXPECT_GT(coverage.lost_sectors, 0);
  for (const Event event : {Event::kRolledForward, Event::kRolledBack, Event::kReplaced,
                            Event::kDecoded, Event::kCompacted, Event::kWriterWaited}) {
    EXPECT_GT(CountOf(coverage, event), 0) << kEventNames[static_cast<size_t>(event)];
  }
  // Neither a crash nor a power loss may look like damage.
  EXPECT_EQ(CountOf(coverage, Event::kLogDamaged), 0);
}

TEST(VolumeModelTest, RefusesToReadWhatItCannotKnow) {
  EXPECT_GT(RunSchedules(Ordeal::kLossBeyondTheLog, 300).refused_in_doubt, 0);
}

TEST(VolumeModelTest, LosesNothingInOutages) {
  const Coverage coverage = RunSchedules(Ordeal::kOutages, 600);
  EXPECT_GT(CountOf(coverage, Event::kRebuilt), 0);
  EXPECT_GT(CountOf(coverage, Event::kReplaced), 0);
  EXPECT_EQ(CountOf(coverage, Event::kLogDamaged), 0);
}

}  // namespace
}  // namespace stripeline::volume
