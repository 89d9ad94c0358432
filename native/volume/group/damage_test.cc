// Logs, batches and pages that have rotted.
#include "volume/testing/one_group.h"

namespace stripeline::volume {
namespace {

TEST_F(VolumeGroupTest, DamageInTheLogIsHealedFromAnotherCopy) {
  Create();
  uint64_t seed = 0;
  for (const bool restarts : {false, true}) {
    for (const uint64_t shift : {0, 20}) {  // In the data, and in its header.
      const std::string data = Bytes(1000, ++seed);
      Write(0, data);
      Write(2000, "later");
      const uint64_t found = world_->CountOf(Event::kLogDamaged);
      ASSERT_EQ(Rot(0, data, shift), 1);
      if (restarts) world_->Kill(0);
      world_->RunFor(Millis(1));
      world_->Start(0);
      ExpectBlock(0);
      ASSERT_TRUE(IsOk(world_->Await(client_->AwaitHealth())));
      EXPECT_GT(world_->CountOf(Event::kLogDamaged), found);
      for (const int other : {1, 3}) world_->Kill(other);
      ExpectBlock(0);
      for (const int other : {1, 3}) world_->Start(other);
      ExpectAllWell();
    }
  }
}

TEST_F(VolumeGroupTest, HealedDamageIsNotHeldAgainstALogAgain) {
  Create();
  Write(0, "pending");
  for (const int holder : {0, 1, 3}) {
    world_->Kill(holder);
    world_->RunFor(Millis(1));
    world_->machine(holder).medium.files.erase("log-1");
    world_->machine(holder).medium.files.at("log-0")->At(9) ^= 1;
    world_->Start(holder);
    world_->RunFor(kLongEnough);
  }
  EXPECT_EQ(world_->CountOf(Event::kLogDamaged), 3);
  for (int machine = 0; machine < 9; ++machine) world_->CutPower(machine);
  world_->RunFor(Millis(1));
  for (int machine = 0; machine < 9; ++machine) world_->Start(machine);
  ExpectAllWell();
  EXPECT_EQ(world_->CountOf(Event::kLogDamaged), 3);
}

TEST_F(VolumeGroupTest, ARottenBatchFileDoesNotUndoADecidedBatch) {
  Create();
  Write(0, Bytes(kBlock, 1));
  // Parity 6 has applied the batch and is away, while the others have only staged it.
  std::map<int, SimMedium> staged;
  world_->on_event = [&](int machine, Event event) {
    if (event != Event::kStaged || machine == 6) return;
    for (const auto& [name, file] : world_->machine(machine).medium.files) {
      staged[machine].files[name] = std::make_shared<SimMedium::Contents>(*file);
    }
  };
  Commit();
  world_->on_event = nullptr;
  for (const int machine : {0, 6, 7, 8}) world_->Kill(machine);
  world_->RunFor(Millis(1));
  for (auto& [machine, medium] : staged) {
    for (const auto& [name, file] : medium.files) {
      if (machine == 7 && name.ends_with(".batch")) file->At(file->size - 1) ^= 1;
    }
    world_->machine(machine).medium = std::move(medium);
    world_->Start(machine);
  }
  Write(kBlock, "a later batch");
  Commit();
  EXPECT_EQ(world_->CountOf(Event::kRolledForward), 1);
  world_->Start(6);
  ExpectAllWell();
}

TEST_F(VolumeGroupTest, DamagedPagesAreReadAroundAndHealed) {
  Create();
  Fill();
  // More shards are damaged than the code could lose, but each in another page.
  for (int slot = 0; slot < 4; ++slot) {
    ASSERT_GE(Rot(slot, model_.substr(slot * (kBlock + kPageBytes))), 1);
  }
  ExpectBlock(0);
  Write(kBlock + kPageBytes + 100, "into a damaged page");
  Commit();
  const Result<Reply> findings = world_->Await(client_->Scrub());
  ASSERT_TRUE(IsOk(findings));
  EXPECT_TRUE(findings->extents().empty());
  EXPECT_GE(world_->CountOf(Event::kPageDamaged), 2);
  ExpectAllWell();
}

TEST_F(VolumeGroupTest, ScrubFindsParityThatIsWrongUnderSoundChecksums) {
  Create();
  Fill();
  auto& files = world_->machine(7).medium.files;
  const auto shard =
      std::ranges::find_if(files, [](auto& each) { return each.first.ends_with("d"); });
  const auto old_pages = shard->second->pages;
  Write(0, "a write that the disk loses");
  Commit();
  EXPECT_TRUE(world_->Await(client_->Scrub())->extents().empty());
  shard->second->pages = old_pages;
  EXPECT_FALSE(world_->Await(client_->Scrub())->extents().empty());
}

}  // namespace
}  // namespace stripeline::volume
