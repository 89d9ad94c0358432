#include "helper/driver/hedge.h"

#include <gtest/gtest.h>

namespace stripeline {
namespace {

TimePoint AtMillis(int millis) { return TimePoint() + Millis(millis); }

TEST(HedgeTest, WaitsFourTimesAsLongAsTheMedianNodeTook) {
  Hedge hedge(AtMillis(0), Millis(50), /*replacements=*/2);
  EXPECT_EQ(hedge.Deadline({7, 5, 2}, AtMillis(10)), TimePoint::max());
  EXPECT_EQ(hedge.Deadline({7, 4, 2}, AtMillis(30)), AtMillis(120));
  EXPECT_EQ(hedge.Deadline({7, 1, 1}, AtMillis(90)), AtMillis(120));
  EXPECT_EQ(hedge.Deadline({7, 0, 0}, AtMillis(95)), AtMillis(95));
}

TEST(HedgeTest, WaitsItsLeastTimeAndForWhomeverItCannotReplace) {
  Hedge hedge(AtMillis(0), Millis(50), /*replacements=*/1);
  EXPECT_EQ(hedge.Deadline({7, 2, 2}, AtMillis(1)), TimePoint::max());
  EXPECT_EQ(hedge.Deadline({7, 1, 1}, AtMillis(40)), AtMillis(50));
}

}  // namespace
}  // namespace stripeline
