#include "wire/held_groups.h"

#include <thread>

#include "base/testing/support.h"

namespace stripeline {
namespace {

wire::HeldGroup Record(const std::string& name, int64_t stamp_ms, bool released = false,
                       const std::string& reason = "") {
  wire::HeldGroup record;
  record.set_name(name);
  record.set_updated_unix_ms(stamp_ms);
  record.set_released(released);
  record.set_reason(reason);
  return record;
}

TEST(HeldGroups, KeepsTheLaterRecord) {
  HeldGroups groups;
  EXPECT_TRUE(*groups.Merge(Record("g", 5)));
  EXPECT_FALSE(*groups.Merge(Record("g", 5)));
  EXPECT_FALSE(*groups.Merge(Record("g", 4)));
  EXPECT_TRUE(*groups.Merge(Record("g", UnixMillis(), true)));
  EXPECT_TRUE(groups.Find("g")->released());
  EXPECT_EQ(groups.Find("other"), nullptr);
}

TEST(HeldGroups, BreaksTiesAlikeInAnyOrderAndInFavourOfHolding) {
  const int64_t now_ms = UnixMillis();
  const std::vector records = {Record("g", now_ms, false, "a"), Record("g", now_ms, false, "b"),
                               Record("g", now_ms, true, "c")};
  std::vector order = {0, 1, 2};
  do {
    HeldGroups groups;
    for (const int i : order) ASSERT_TRUE(IsOk(groups.Merge(records[i])));
    EXPECT_EQ(groups.Find("g")->reason(), "b");
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST(HeldGroups, AnUpdateOutranksARecordFromAFastClock) {
  HeldGroups groups;
  const int64_t future_ms = UnixMillis() + 1000000;
  ASSERT_TRUE(IsOk(groups.Merge(Record("g", future_ms))));
  EXPECT_EQ(groups.Update(Record("g", 0, true))->updated_unix_ms(), future_ms + 1);
  EXPECT_TRUE(groups.Find("g")->released());
  ASSERT_TRUE(IsOk(groups.Merge(Record("g", INT64_MAX))));
  EXPECT_TRUE(FailsWith(groups.Update(Record("g", 0)), ErrorCode::kInvalidArgument));
}

TEST(HeldGroups, OnlyReleasedRecordsExpire) {
  HeldGroups groups;
  const int64_t horizon_ms = UnixMillis() - HeldGroups::kReleasedLifetime.count();
  ASSERT_TRUE(*groups.Merge(Record("fading", horizon_ms + 500, true)));
  EXPECT_FALSE(*groups.Merge(Record("stale", horizon_ms - 1, true)));
  EXPECT_TRUE(*groups.Merge(Record("held", 1)));
  std::this_thread::sleep_for(Millis(510));
  EXPECT_THAT(groups.Expire(), testing::ElementsAre("fading"));
  EXPECT_EQ(groups.records().size(), 1);
}

TEST(HeldGroups, AFullListGivesUpReleasedRecordsFirst) {
  HeldGroups groups;
  ASSERT_TRUE(*groups.Merge(Record("released", UnixMillis(), true)));
  for (size_t i = 0; i < HeldGroups::kMaxRecords; ++i) {
    ASSERT_TRUE(*groups.Merge(Record(std::to_string(i), 1)));
  }
  EXPECT_EQ(groups.Find("released"), nullptr);
  EXPECT_TRUE(FailsWith(groups.Merge(Record("more", 1)), ErrorCode::kBusy));
  EXPECT_TRUE(*groups.Merge(Record("0", 2)));
}

TEST(HeldGroups, RefusesNamelessAndOversizedRecords) {
  HeldGroups groups;
  EXPECT_TRUE(FailsWith(groups.Merge(Record("", 1)), ErrorCode::kInvalidArgument, "no name"));
  EXPECT_TRUE(FailsWith(groups.Merge(Record("g", 1, false, std::string(1024, 'x'))),
                        ErrorCode::kInvalidArgument, "limit"));
}

}  // namespace
}  // namespace stripeline
