#include "coordinator/cluster/ledger.h"

#include "base/testing/support.h"
#include "coordinator/limits.h"
#include "coordinator/testing/messages.h"

namespace stripeline::coordinator {
namespace {

TEST(LedgerTest, CountsOnlyTheGrowthOfEachProcess) {
  Ledger ledger;
  EXPECT_TRUE(ledger.Report("a", MakeTally(1, {{"n", 5}})));
  EXPECT_FALSE(ledger.Report("a", MakeTally(1, {{"n", 5}})));
  EXPECT_FALSE(ledger.Report("a", MakeTally(1, {{"n", 3}})));
  EXPECT_EQ(ledger.totals().at("n"), 5U);

  ledger.Report("a", MakeTally(2, {{"n", 10}}));
  ledger.Report("a", MakeTally(1, {{"n", 6}}));  // The old process's last words come late.
  ledger.Report("a", MakeTally(1, {{"n", 100}}, "plugin"));
  ledger.Report("b", MakeTally(1, {{"n", 1000}}));
  EXPECT_EQ(ledger.totals().at("n"), 1116U);
}

TEST(LedgerTest, RetiresOldProcessesButNotOneThatStillReports) {
  Ledger ledger;
  ledger.FinishRestore({});
  for (uint64_t instance = 1; instance <= 100; ++instance) {
    ledger.Report("a", MakeTally(instance, {{"n", 1}}));
    ledger.Report("a", MakeTally(7, {{"n", 1000}}, "plugin"));
  }
  EXPECT_EQ(ledger.totals().at("n"), 1100U);
  EXPECT_EQ(ledger.TalliesOf("a").size(), Ledger::kKeptTallies);
  ledger.Forget("a");
  EXPECT_EQ(ledger.retired(), ledger.totals());
  EXPECT_EQ(ledger.totals().at("n"), 1100U);
}

TEST(LedgerTest, ALateRestoreCountsNothingTwice) {
  Ledger ledger;
  for (uint64_t instance = 1; instance <= 100; ++instance) {
    ledger.Report("a", MakeTally(instance, {{"n", 10}}));
  }
  ledger.Restore("a", {MakeTally(999, {{"n", 3}}), MakeTally(1, {{"n", 4}})});
  ledger.FinishRestore({{"n", 20}});
  EXPECT_EQ(ledger.totals().at("n"), 1023U);
  EXPECT_EQ(ledger.TalliesOf("a").back().instance(), 100U);
}

TEST(LedgerTest, KeysBeyondTheLimitsLoseOnlyTheirReason) {
  Ledger::Counts counts = {{std::string(kMaxCounterKeyBytes + 1, 'x'), 7}};
  for (int i = 0; i < 1000; ++i) counts["repairs.failed.r" + std::to_string(i)] = 1;
  Ledger ledger;
  ledger.Report("a", MakeTally(1, counts));
  ledger.Report("a", MakeTally(1, counts));
  ledger.Report("b", MakeTally(1, {{"reads.pipelined", 2}}));
  uint64_t failed = 0;
  for (const auto& [key, count] : ledger.totals())
    failed += key.starts_with("repairs.failed.") ? count : 0;
  EXPECT_EQ(failed, 1000U);
  EXPECT_EQ(ledger.totals().at("other"), 7U);
  EXPECT_EQ(ledger.totals().at("reads.pipelined"), 2U);
  EXPECT_LE(ledger.totals().size(), kMaxCounterKeys + 3);
}

TEST(LedgerTest, TotalsNeverWrap) {
  Ledger ledger;
  ledger.Report("a", MakeTally(1, {{"n", UINT64_MAX}}));
  ledger.Report("b", MakeTally(1, {{"n", 2}}));
  EXPECT_EQ(ledger.totals().at("n"), UINT64_MAX);
}

}  // namespace
}  // namespace stripeline::coordinator
