// Single faults of a volume's groups, staged in the simulation.
#include "base/log.h"
#include "base/testing/support.h"
#include "volume/testing/sim_client.h"

namespace stripeline::volume {
namespace {

constexpr uint64_t kBlock = 16 * kKiB;
constexpr Millis kLongEnough{2500};  // To notice a failure, but not to replace the machine.

std::string Bytes(size_t count, uint64_t seed) {
  const std::vector<uint8_t> bytes = RandomBytes(count, seed);
  return {bytes.begin(), bytes.end()};
}

// RS-6-3 in one group, whose slot j is on machine j. Racks have three machines.
class VolumeGroupTest : public testing::Test {
 protected:
  void Create(int machines = 9, const std::function<void(Spec&, Settings&)>& change = nullptr) {
    SetLogLevel(LogLevel::kError);
    Spec spec = SpecOf("rs-6-3", 4 * 6 * kBlock, kBlock, 3);
    spec.set_groups(1);
    spec.set_budget_bytes(spec.bytes());
    Settings settings = SmallSettings();
    settings.replace_after = Millis(10'000);
    if (change) change(spec, settings);
    client_.emplace(world_.emplace(1, machines, 3, settings));
    model_.assign(std::min(spec.bytes(), kMiB), '\0');
    ASSERT_TRUE(IsOk(world_->Await(client_->Create(spec))));
  }

  void Write(uint64_t offset, const std::string& data) {
    ASSERT_TRUE(IsOk(world_->Await(client_->Write(offset, data))));
    model_.replace(offset, data.size(), data);
  }
  void Fill() {
    for (uint64_t at = 0; at < model_.size(); at += kBlock) Write(at, Bytes(kBlock, at));
    Commit();
  }
  void Commit() { ASSERT_TRUE(IsOk(world_->Await(client_->Commit()))); }
  Result<std::string> ReadBlock(uint64_t block) {
    return world_->Await(client_->Read(block * kBlock, kBlock));
  }
  void ExpectBlock(uint64_t block) {
    const Result<std::string> data = ReadBlock(block);
    ASSERT_TRUE(IsOk(data));
    EXPECT_TRUE(*data == model_.substr(block * kBlock, kBlock)) << "block " << block;
  }
  void ExpectAllWell() {
    ASSERT_TRUE(IsOk(world_->Await(client_->AwaitHealth())));
    for (uint64_t block = 0; block < model_.size() / kBlock; ++block) ExpectBlock(block);
    Commit();
    EXPECT_TRUE(IsOk(CheckParity(*world_, client_->view())));
  }
  const GroupView& Group() {
    while (!world_->Await(client_->Locate()).ok()) world_->RunFor(kTick);
    return client_->view().groups(0);
  }

  // Flips a bit of `data` wherever a file of the machine has it, `shift` bytes before its start.
  int Rot(int machine, std::string_view data, uint64_t shift = 0) {
    int hits = 0;
    for (const auto& [name, file] : world_->machine(machine).medium.files) {
      if (name.ends_with(".batch")) continue;
      for (auto& [number, page] : file->pages) {
        const auto found = std::ranges::search(page, AsBytes(data.substr(0, 32)));
        if (found.empty()) continue;
        file->At(number * kPageBytes + (found.begin() - page.begin()) - shift) ^= 1;
        ++hits;
      }
    }
    return hits;
  }

  std::optional<SimWorld> world_;
  std::optional<SimClient> client_;
  std::string model_;
};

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
