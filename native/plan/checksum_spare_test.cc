#include "plan/checksum_spare.h"

#include "plan/testing/tasks.h"

namespace stripeline {
namespace {

TEST(ChecksumSpare, EverySchemeStagesOnlyTheLostBlock) {
  const RepairTask task = TaskToRebuild(MakeStripe("rs-6-3", kMiB, 6 * kMiB), {0});
  const Holder spare = task.survivors.front();
  for (const std::string& scheme : RepairSchemes()) {
    Plan plan = *PlanRepair(scheme, *WithSpareAsTarget(task, spare), {});
    EXPECT_EQ(ChecksumSpareOf(plan), std::nullopt);
    CheckSpareByChecksums(task.group, spare, plan);
    EXPECT_TRUE(IsOk(ValidatePlan(plan))) << scheme;
    EXPECT_EQ(ChecksumSpareOf(plan), spare.index);
    int staged = 0;
    for (const Step& step : plan.steps) {
      EXPECT_EQ(step.optional, step.node == spare.node);
      for (const Output& output : step.outputs) staged += output.stages_block() ? 1 : 0;
    }
    EXPECT_EQ(staged, 1);
  }
}

TEST(ChecksumSpare, ASpareOfAnotherLengthCannotServe) {
  const RepairTask task = TaskToRebuild(MakeStripe("rs-3-2", 10, 24), {0});
  EXPECT_FALSE(WithSpareAsTarget(task, {2, "s2"}));
  EXPECT_TRUE(WithSpareAsTarget(task, {3, "s3"}));
}

TEST(ChecksumSpare, AgreementNeedsTwoEqualDigestsOfSomething) {
  EXPECT_EQ(ChecksumsAgree({{259, {7}}, {515, {7}}}, 3), true);
  EXPECT_EQ(ChecksumsAgree({{259, {7}}, {515, {8}}}, 3), false);
  EXPECT_EQ(ChecksumsAgree({{259, {7}}}, 3), std::nullopt);
  EXPECT_EQ(ChecksumsAgree({{259, {}}, {515, {}}}, 3), std::nullopt);
}

}  // namespace
}  // namespace stripeline
