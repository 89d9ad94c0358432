// Members that are away, cut off or replaced.
#include "volume/testing/one_group.h"

namespace stripeline::volume {
namespace {

// As in pull requests 62710 and 65747 of Ceph.
TEST_F(VolumeGroupTest, AParityThatMissedABatchIsNotUsedButUntouchedDataIs) {
  Create();
  Fill();
  for (const int machine : {7, 4}) world_->Kill(machine);
  Write(2 * kBlock + 9, Bytes(5000, 7));
  Commit();
  world_->on_event = [&](int machine, Event event) {
    if (machine == 7 && event == Event::kBegun) world_->Wipe(2);
  };
  const uint64_t rebuilt = world_->CountOf(Event::kRebuilt);
  world_->Kill(8);
  world_->RunFor(Millis(1));
  for (const int machine : {7, 4}) world_->Start(machine);
  world_->RunUntil([&] { return !world_->machine(2).process; }, std::chrono::minutes(1));
  world_->on_event = nullptr;
  ASSERT_EQ(world_->CountOf(Event::kRebuilt), rebuilt);
  // The only six current shards include that of machine 4, which was away too.
  ExpectBlock(2);
  EXPECT_GT(world_->CountOf(Event::kDecoded), 0);
  for (const int machine : {2, 8}) world_->Start(machine);
  ExpectAllWell();
}

TEST_F(VolumeGroupTest, WaitsForTheOnlyShardsThatKnowOfABatch) {
  Create(9, [](Spec& spec, Settings&) { spec.set_copies(4); });
  world_->Kill(0);
  Write(0, "new");
  Commit();
  for (const int parity : {6, 7, 8}) world_->Kill(parity);
  world_->RunFor(Millis(1));
  world_->Start(0);
  EXPECT_TRUE(FailsWith(ReadBlock(0), ErrorCode::kBusy, "last commits"));
  for (const int parity : {6, 7, 8}) world_->Start(parity);
  ExpectAllWell();
}

TEST_F(VolumeGroupTest, AReplacedOwnerAcknowledgesNothingAndServesNothingStale) {
  Create(10);
  Write(0, "old");
  ExpectBlock(0);
  SimClient stale = *client_;
  const int owner = std::stoi(Group().heads(0));
  world_->Freeze(owner);
  world_->has_coordinator = false;
  Write(0, "new");
  world_->machine(owner).side = 1;
  world_->Thaw(owner);
  stale.patience = {};
  Request read;
  read.mutable_read()->set_bytes(3);
  Request write;
  write.mutable_write()->set_data("bad");
  for (const Request& request : {read, write}) {
    EXPECT_FALSE(world_->Await(stale.Send(std::to_string(owner), 0, request)).ok());
  }
  world_->has_coordinator = true;
  world_->RunFor(Millis(20'000));
  EXPECT_EQ(world_->CountOf(Event::kReplaced), 1);
  world_->machine(owner).side = 0;
  world_->RunFor(Millis(10'000));
  ExpectAllWell();
  for (const auto& [name, file] : world_->machine(owner).medium.files) {
    EXPECT_FALSE(name.ends_with(".shard")) << "it has given up its place";
  }
}

TEST_F(VolumeGroupTest, OfTwoMembersThatCannotReachEachOtherOneIsLeftOut) {
  Create();
  Fill();
  // Machine 4 has a copy of slot 1's log, and both reach the leader.
  world_->machine(1).estranged = 4;
  for (uint64_t round = 0; round < 6; ++round) {
    Write(kBlock, Bytes(kBlock, round));
    Commit();
    ExpectBlock(1);
    EXPECT_EQ(std::popcount(Group().present() & (Bit(1) | Bit(4))), 1);
    world_->RunFor(Millis(7000));
  }
  EXPECT_EQ(world_->CountOf(Event::kReplaced), 0);
  world_->machine(1).estranged = -1;
  ExpectAllWell();
}

TEST_F(VolumeGroupTest, TheOnlyCopyOfALogIsNotLeftOut) {
  // Parities hold no log.
  for (const auto& [holder, other] : {std::pair(1, 7), {2, 6}, {3, 8}, {5, 6}, {0, 7}}) {
    client_.reset();
    Create(9, [](Spec& spec, Settings&) {
      spec.set_copies(1);
      spec.set_rack_failures(0);
    });
    Write(holder * kBlock, "x");
    world_->machine(holder).estranged = other;
    world_->RunFor(Millis(8000));
    world_->Kill(4);
    for (int look = 0; look < 10; ++look) {
      world_->RunFor(Millis(7000));
      ExpectBlock(holder);
    }
    EXPECT_FALSE(Has(Group().present(), other));
  }
}

TEST_F(VolumeGroupTest, LosingEveryCopyFailsReadsOfDirtyRegionsOnly) {
  Create();
  Fill();
  const std::string committed = model_.substr(0, kBlock);
  Write(0, "pending");
  for (const int holder : {0, 1, 3}) world_->Wipe(holder);
  EXPECT_TRUE(FailsWith(ReadBlock(0), ErrorCode::kUnrecoverable, "salvage"));
  for (uint64_t block = 1; block < 24; ++block) ExpectBlock(block);
  for (const int holder : {0, 1, 3}) world_->Start(holder);
  ASSERT_TRUE(IsOk(world_->Await(client_->AwaitHealth())));
  EXPECT_TRUE(FailsWith(ReadBlock(0), ErrorCode::kUnrecoverable));
  Request salvage;
  salvage.mutable_salvage();
  ASSERT_TRUE(IsOk(world_->Await(client_->AskLeader(0, salvage))));
  model_.replace(0, kBlock, committed);
  ExpectAllWell();
}

TEST_F(VolumeGroupTest, OnceCommittedItSurvivesAnyThreeLosses) {
  Create();
  Fill();
  for (const int holder : {0, 1, 3}) world_->Wipe(holder);
  for (uint64_t block = 0; block < 24; ++block) ExpectBlock(block);
  Write(0, "more");
  for (const int holder : {0, 1, 3}) world_->Start(holder);
  ExpectAllWell();
}

TEST_F(VolumeGroupTest, ARebuildDoesNotTakeAStaleSourcesHolesForZeros) {
  Create(9, [](Spec& spec, Settings&) { spec.set_bytes(6 * kGiB); });
  const uint64_t far = 5 * 6 * 16 * kMiB;  // In the sixth region of slot 0.
  for (const auto& [machine, offset] : {std::pair(0, uint64_t{0}), {6, far}}) {
    world_->Kill(machine);
    ASSERT_TRUE(IsOk(world_->Await(client_->Write(offset, "data"))));
    Commit();
  }
  for (const int machine : {0, 6}) world_->Start(machine);
  ASSERT_TRUE(IsOk(world_->Await(client_->AwaitHealth())));
  EXPECT_EQ(*world_->Await(client_->Read(far, 4)), "data");
  EXPECT_TRUE(world_->Await(client_->Scrub())->extents().empty());
}

TEST_F(VolumeGroupTest, AMachineThatMissedARemovalRemovesItsShardsToo) {
  Create();
  Fill();
  EXPECT_TRUE(FailsWith(world_->Await(SimClient(*world_).Create(client_->view().spec())),
                        ErrorCode::kAlreadyExists));
  world_->Kill(5);
  Request remove;
  remove.mutable_remove();
  ASSERT_TRUE(IsOk(world_->Await(client_->Send("0", 0, remove))));
  world_->Start(5);
  world_->RunFor(Millis(5000));
  EXPECT_TRUE(FailsWith(ReadBlock(5), ErrorCode::kNotFound));
  for (int machine = 0; machine < 9; ++machine) {
    for (const auto& [name, file] : world_->machine(machine).medium.files) {
      EXPECT_FALSE(name.ends_with(".shard") || name.ends_with(".batch")) << name;
    }
  }
}

}  // namespace
}  // namespace stripeline::volume
