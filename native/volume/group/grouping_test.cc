// Blocks that change places.
#include "volume/testing/one_group.h"

namespace stripeline::volume {
namespace {

TEST_F(VolumeGroupTest, BlocksThatChangeTogetherMoveIntoOneRackOnceThatPays) {
  // A second rack of parities makes it dear for deltas to start out in two racks.
  Create(9, [](Spec& spec, Settings&) {
    spec.set_grouping(true);
    spec.set_code("rs-7-2");
    spec.set_bytes(7 * kBlock);
  });
  Fill();
  std::vector<uint64_t> costs;
  for (uint64_t round = 0; round < 20; ++round) {
    for (const uint64_t block : {0, 1, 3}) Write(block * kBlock, Bytes(kBlock, round * 10 + block));
    const uint64_t before = world_->cross_rack_bytes;
    Commit();
    costs.push_back((world_->cross_rack_bytes - before) / kBlock);
    if (round < 2) {
      EXPECT_EQ(world_->CountOf(Event::kMoved), 0);
    }
  }
  EXPECT_EQ(world_->CountOf(Event::kMoved), 1);
  EXPECT_EQ(costs.front(), 3);
  EXPECT_EQ(costs.back(), 2);
  for (int machine = 0; machine < 9; ++machine) world_->CutPower(machine);
  world_->RunFor(Millis(1));
  for (int machine = 2; machine < 9; ++machine) world_->Start(machine);
  for (uint64_t block = 0; block < 7; ++block) ExpectBlock(block);
  for (int machine = 0; machine < 2; ++machine) world_->Start(machine);
  ExpectAllWell();
}

TEST_F(VolumeGroupTest, AMoveSurvivesABlackoutAndTwoLossesAtEachOfItsDiskCalls) {
  const auto write_round = [&](uint64_t round) {
    for (const uint64_t block : {0, 1, 3}) Write(block * kBlock, Bytes(kBlock, round * 10 + block));
  };
  const auto start = [&] {
    client_.reset();
    Create(9, [](Spec& spec, Settings&) {
      spec.set_grouping(true);
      spec.set_code("rs-7-2");
      spec.set_bytes(7 * kBlock);
    });
    Fill();
  };
  start();
  uint64_t rounds = 0;
  for (; world_->CountOf(Event::kMoved) == 0 && rounds < 20; Commit()) write_round(rounds++);

  std::set<bool> were_moved;
  for (int fatal = 0;; ++fatal) {
    start();
    for (uint64_t round = 0; round < rounds; ++round) {
      write_round(round);
      if (round + 1 < rounds) Commit();
    }
    // The move follows the commit at once.
    const uint64_t commits = world_->CountOf(Event::kCommitted);
    int calls = 0;
    world_->on_disk_call = [&](int /*machine*/) {
      if (world_->CountOf(Event::kCommitted) == commits || calls++ != fatal) return;
      for (int machine = 0; machine < 9; ++machine) {
        const bool is_lost = fatal % 2 == 0 && (machine + fatal) % 9 < 2;
        is_lost ? world_->Wipe(machine) : world_->CutPower(machine);
        world_->After(Millis(100), [this, machine] { world_->Start(machine); });
      }
    };
    Commit();
    world_->on_disk_call = nullptr;
    if (calls <= fatal) break;
    world_->RunFor(Millis(200));
    ExpectAllWell();
    were_moved.insert(world_->CountOf(Event::kRolledBack) == 0);
  }
  EXPECT_EQ(were_moved.size(), 2);
}

}  // namespace
}  // namespace stripeline::volume
