// When writes leave the log, and when they must wait.
#include "volume/testing/one_group.h"

namespace stripeline::volume {
namespace {

TEST_F(VolumeGroupTest, AWriteCrossesRacksOnceAndOverwritesNothing) {
  Create();
  const uint64_t before = world_->cross_rack_bytes;
  Write(5, Bytes(10'000, 1));
  EXPECT_NEAR(static_cast<double>(world_->cross_rack_bytes - before), 10'000, 200);
  EXPECT_EQ(world_->CountOf(Event::kStaged), 0);
  ExpectAllWell();
}

TEST_F(VolumeGroupTest, RangesThatKeepChangingStayInTheLog) {
  Create(9, [](Spec& spec, Settings&) { spec.set_budget_bytes(6 * 8 * kKiB); });
  for (uint64_t round = 0; round < 15; ++round) {
    Write(0, Bytes(kPageBytes, round));
    Write((1 + round) / 4 * 6 * kBlock + (1 + round) % 4 * kPageBytes,
          Bytes(kPageBytes, 100 + round));
    world_->RunFor(Millis(100));
  }
  EXPECT_GT(world_->CountOf(Event::kCommitted), 2);
  const Host& data_node = world_->machine(0).process->host;
  EXPECT_EQ(data_node.overwritten_bytes + Group().pending_bytes(), 16 * kPageBytes);
  EXPECT_EQ(Rot(0, model_), 1) << "the hot page is only in the log";
}

TEST_F(VolumeGroupTest, AgeAndDirtyStripesTriggerCommits) {
  Create(9, [](Spec& spec, Settings&) {
    spec.set_max_age_ms(5000);
    spec.set_max_dirty_stripes(3);
  });
  for (uint64_t stripe = 0; stripe < 2; ++stripe) Write(stripe * 6 * kBlock, "x");
  world_->RunFor(Millis(4000));
  EXPECT_EQ(Group().pending_bytes(), 2);
  world_->RunFor(Millis(2000));
  EXPECT_EQ(Group().pending_bytes(), 0);
  for (uint64_t stripe = 0; stripe < 3; ++stripe) Write(stripe * 6 * kBlock, "y");
  world_->RunFor(Millis(1000));
  EXPECT_EQ(Group().pending_bytes(), 0);
}

TEST_F(VolumeGroupTest, AFullPoolMakesWritersWaitWhateverTheBudget) {
  Create(9, [](Spec&, Settings& settings) { settings.log_bytes = 2 * settings.unit_bytes; });
  for (uint64_t round = 0; round < 3; ++round) {
    for (uint64_t at = 0; at < model_.size(); at += kBlock) Write(at, Bytes(kBlock, at + round));
  }
  EXPECT_GT(world_->CountOf(Event::kWriterWaited), 0);
  for (int machine = 0; machine < 9; ++machine) {
    EXPECT_FALSE(world_->machine(machine).medium.files.contains("log-6"));
  }
  ExpectAllWell();
}

TEST_F(VolumeGroupTest, WritesAgeAcrossEpochs) {
  Create(9, [](Spec& spec, Settings&) { spec.set_max_age_ms(60'000); });
  world_->machine(1).estranged = 4;
  Write(kBlock, "x");
  Commit();
  Write(2 * kBlock, "x");
  const uint64_t epoch = Group().epoch();
  world_->RunFor(Millis(70'000));
  EXPECT_GT(Group().epoch(), epoch);
  EXPECT_EQ(Group().pending_bytes(), 0);
}

TEST_F(VolumeGroupTest, AFullDiskRefusesWritesAndKeepsWhatItHas) {
  Create();
  Write(0, "kept");
  world_->machine(7).medium.free_bytes = 0;
  world_->RunFor(kLongEnough);
  EXPECT_TRUE(FailsWith(world_->Await(client_->Write(0, "lost")), ErrorCode::kDisk, "helper-07"));
  client_->patience = kLongEnough;
  EXPECT_FALSE(world_->Await(client_->Commit()).ok());
  ExpectBlock(0);
  world_->machine(7).medium.free_bytes = kGiB;
  client_->patience = kCallPatience;
  world_->RunFor(kLongEnough);
  Write(4, "and more");
  ExpectAllWell();
}

}  // namespace
}  // namespace stripeline::volume
