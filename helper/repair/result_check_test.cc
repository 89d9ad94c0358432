#include "helper/repair/result_check.h"

#include "coding/testing/groups.h"

namespace stripeline {
namespace {

// Judges a right result for block `lost`, with only `heard` answering.
ResultCheck Check(const Stripe& stripe, const Blocks& blocks, int lost, Indices heard) {
  RepairTask task{.group = {.stripe = stripe}, .targets = {{lost, "target"}}};
  for (const int index : SurvivorsOf(stripe, {lost})) task.survivors.push_back({index, "holder"});
  heard.push_back(lost);
  std::map<uint32_t, Digest> digests;
  for (const int index : heard) {
    Fingerprinter fingerprinter(7);
    fingerprinter.Absorb(0, blocks[index]);
    digests[index] = fingerprinter.Finish();
  }
  return CheckResult(task, digests);
}

TEST(ResultCheck, AnotherLocalGroupVouchesOnlyWithAGlobalParity) {
  const Stripe stripe = MakeStripe("lrc-12-2-2", 10, 240);
  const Blocks blocks = RandomGroup(stripe, 1);
  const ResultCheck local = Check(stripe, blocks, 0, SurvivorsOf(stripe, {0, 14, 15}));
  EXPECT_TRUE(local.result_matches);
  EXPECT_EQ(local.survivors.kind, Verdict::Kind::kNoSpare);
  EXPECT_EQ(local.witnesses, Indices());

  const ResultCheck global = Check(stripe, blocks, 0, SurvivorsOf(stripe, {0, 15}));
  EXPECT_EQ(global.survivors.kind, Verdict::Kind::kAgree);
  EXPECT_EQ(global.witnesses, SurvivorsOf(stripe, {0, 15}));
}

TEST(ResultCheck, SurvivorsLeaveASpareOnlyIfItWouldVouch) {
  const Stripe stripe = MakeStripe("lrc-12-2-2", 10, 240);
  const auto leave_a_spare = [&](const Indices& absent) {
    std::vector<Holder> survivors;
    for (const int index : SurvivorsOf(stripe, absent)) survivors.push_back({index, "holder"});
    return LeaveASpare(survivors, {.group = {.stripe = stripe}, .targets = {{0, "target"}}});
  };
  EXPECT_TRUE(leave_a_spare({0, 15}));
  EXPECT_FALSE(leave_a_spare({0, 14, 15}));
}

TEST(ResultCheck, AnotherLocalGroupDoesNotConfirmZeros) {
  const Stripe stripe = MakeStripe("lrc-12-2-2", 10, 70);
  Blocks blocks = RandomGroup(stripe, 1);
  blocks[13].assign(10, 0);
  EXPECT_TRUE(Check(stripe, blocks, 6, {0, 1, 2, 3, 4, 5, 12, 13}).only_zero_parity);
  EXPECT_FALSE(Check(stripe, blocks, 6, {0, 1, 2, 3, 4, 5, 13, 14}).only_zero_parity);
}

}  // namespace
}  // namespace stripeline
