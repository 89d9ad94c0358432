#include "helper/repair/held_ledger.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/testing/support.h"

namespace stripeline {
namespace {

wire::HeldGroup Record(const std::string& name, int64_t updated_unix_ms = 0) {
  wire::HeldGroup record;
  record.set_name(name);
  record.set_updated_unix_ms(updated_unix_ms);
  return record;
}

class HeldLedgerTest : public ::testing::Test {
 protected:
  Result<std::unique_ptr<HeldLedger>> Open() { return HeldLedger::Open(path_, metrics_); }

  TempDir dir_;
  const std::string path_ = dir_ / "held-groups";
  Metrics metrics_;
};

TEST_F(HeldLedgerTest, SharesWhatTheCoordinatorLacksUntilItHasIt) {
  const auto ledger = *Open();
  ledger->Hold(Record("p:blk_1"));
  const HeldLedger::Records sent = ledger->Unshared();
  ASSERT_EQ(sent.size(), 1);
  ledger->MarkShared(sent);
  EXPECT_TRUE(ledger->Unshared().empty());

  // A coordinator that lost Redis knows only of another group.
  ledger->Merge({Record("p:blk_2", 5)}, /*complete=*/true);
  ASSERT_EQ(ledger->Unshared().size(), 1);
  EXPECT_EQ(ledger->Unshared()[0].name(), "p:blk_1");
  EXPECT_TRUE(ledger->Find("p:blk_2"));
}

TEST_F(HeldLedgerTest, AReleaseReachesListenersAndOutlivesARestart) {
  auto ledger = *Open();
  ledger->Hold(Record("p:blk_1"));
  ledger->Hold(Record("p:blk_2"));
  std::vector<std::string> heard;
  ledger->Subscribe([&heard](const HeldLedger::Records& records) {
    for (const auto& each : records) heard.push_back((each.released() ? "-" : "+") + each.name());
  });
  wire::HeldGroup release = Record("p:blk_1", UnixMillis() + 1000);
  release.set_released(true);
  ledger->Merge({release}, /*complete=*/false);
  EXPECT_THAT(heard, ::testing::ElementsAre("+p:blk_1", "+p:blk_2", "-p:blk_1"));

  ledger = *Open();
  EXPECT_FALSE(ledger->Find("p:blk_1"));
  EXPECT_TRUE(ledger->Find("p:blk_2"));
  EXPECT_EQ(metrics_.Value("stripeline_held_groups"), 1);
}

TEST_F(HeldLedgerTest, RefusesADamagedFileAndALaterVersion) {
  (*Open())->Hold(Record("p:blk_1"));
  std::string content = *ReadWholeFile(path_, kMiB);
  ASSERT_EQ(content[0], 1);
  content[10] ^= 1;
  ASSERT_TRUE(IsOk(ReplaceFile(path_, content)));
  EXPECT_TRUE(FailsWith(Open(), ErrorCode::kCorrupt, "remove it"));
  content[0] = 2;
  ASSERT_TRUE(IsOk(ReplaceFile(path_, content)));
  EXPECT_TRUE(FailsWith(Open(), ErrorCode::kInvalidArgument, "later release"));
}

}  // namespace
}  // namespace stripeline
