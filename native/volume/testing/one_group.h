// The fixture of the tests that stage single faults of a group in the simulation.
#pragma once

#include "base/log.h"
#include "base/testing/support.h"
#include "volume/testing/sim_client.h"

namespace stripeline::volume {

inline constexpr uint64_t kBlock = 16 * kKiB;
// To notice a failure, but not to replace the machine.
inline constexpr Millis kLongEnough{2500};

inline std::string Bytes(size_t count, uint64_t seed) {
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

}  // namespace stripeline::volume
