#include "client/reads/helper_health.h"

#include <gtest/gtest.h>

namespace stripeline::client {
namespace {

using namespace std::chrono_literals;

Error Refused() { return {ErrorCode::kUnavailable, "refused"}; }
constexpr TimePoint kStart{1h};

TEST(HelperHealthTest, AFailedHelperRestsLongerEachTimeUntilItAnswers) {
  HelperHealth health;
  health.NoteFailure("a", Refused(), kStart);
  EXPECT_FALSE(health.Admit("a", kStart + 999ms).ok());
  EXPECT_EQ(*health.Admit("b", kStart), std::nullopt);
  EXPECT_EQ(*health.Admit("a", kStart + 1s), 5ms);
  EXPECT_FALSE(health.Admit("a", kStart + 2999ms).ok());
  EXPECT_EQ(*health.Admit("a", kStart + 3s), 10ms);
  health.NoteAnswer("a");
  EXPECT_EQ(*health.Admit("a", kStart + 3s), std::nullopt);
}

TEST(HelperHealthTest, PingsTakeAHalfPercentOfTheTimeHoweverManyHelpersAreSilent) {
  HelperHealth health;
  health.NoteWaste(2s, Refused(), kStart);
  Millis waited{0};
  for (int second = 0; second < 3600; ++second) {
    const auto ping = health.Admit(std::to_string(second), kStart + second * 1s);
    if (ping.ok()) waited += ping->value_or(1h);
  }
  EXPECT_GT(waited, 0ms);
  EXPECT_LE(waited, 3600s / 200);
}

TEST(HelperHealthTest, SilentHelpersDoNotTakeEveryPing) {
  HelperHealth health;
  health.NoteWaste(3s, Refused(), kStart);
  std::string pinged;
  for (TimePoint now = kStart; now < kStart + 200s; now += 1s) {
    std::vector<std::string> helpers = {"a", "b", "c"};
    health.PutInTurn(helpers);
    for (const std::string& helper : helpers) {
      if (!health.Admit(helper, now).ok()) continue;
      pinged += helper;
      health.NoteFailure(helper, Refused(), now);
    }
  }
  EXPECT_EQ(pinged, "abc");
}

}  // namespace
}  // namespace stripeline::client
