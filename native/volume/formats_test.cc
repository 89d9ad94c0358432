#include "base/crc.h"
#include "base/testing/support.h"
#include "volume/disk/batch_file.h"
#include "volume/disk/log_format.h"
#include "volume/disk/sealed_record.h"
#include "volume/placement.h"
#include "volume/testing/sim_client.h"

namespace stripeline::volume {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class LogFormatTest : public testing::Test {
 protected:
  static constexpr uint64_t kStamp = 77;

  LogFormatTest() { unit_.resize(kFirstRecordAt); }

  // Gives its position.
  size_t Add(uint64_t copy, bool after_sync = true) {
    const size_t position = unit_.size();
    if (after_sync) synced_ = position;
    AppendRecord(kStamp, synced_, {copy, 1, 0, 100}, RandomBytes(100, copy), unit_);
    return position;
  }

  std::vector<uint64_t> Copies() {
    scan_ = *ScanUnit(AsBytes(unit_ + std::string(4096, '\0')));
    std::vector<uint64_t> copies;
    copies.reserve(scan_.records.size());
    for (const UnitScan::Found& found : scan_.records) copies.push_back(found.entry.copy);
    return copies;
  }

  std::string unit_ = UnitHeader(kStamp);
  uint32_t synced_ = 0;
  UnitScan scan_;
};

TEST_F(LogFormatTest, ATornTailIsCutOffWhereverItIsTorn) {
  Add(1);
  const size_t tail = Add(2);
  const size_t next = Add(3, /*after_sync=*/false);
  for (size_t at = tail; at < tail + kRecordHeaderBytes + 100; ++at) {
    unit_[at] ^= 1;
    EXPECT_THAT(Copies(), ElementsAre(1)) << at << " of " << next;
    EXPECT_THAT(scan_.damaged, IsEmpty());
    unit_[at] ^= 1;
  }
}

TEST_F(LogFormatTest, DamageBeforeASyncIsReportedAndTheRestIsKept) {
  Add(1);
  const size_t middle = Add(2);
  Add(3);
  for (size_t at = 0; at < kRecordHeaderBytes + 100; ++at) {
    unit_[middle + at] ^= 1;
    EXPECT_THAT(Copies(), ElementsAre(1, 3));
    EXPECT_THAT(scan_.damaged, ElementsAre(at < kRecordHeaderBytes ? 0 : 2));
    unit_[middle + at] ^= 1;
  }
}

TEST_F(LogFormatTest, AVoucherShowsDamageToTheLastRecord) {
  const size_t last = Add(1);
  AppendRecord(kStamp, unit_.size(), {}, {}, unit_);
  unit_[last + kRecordHeaderBytes] ^= 1;
  EXPECT_THAT(Copies(), IsEmpty());
  EXPECT_THAT(scan_.damaged, ElementsAre(1));
}

TEST_F(LogFormatTest, RecordsOfAnEarlierUseAreNotSeen) {
  Add(1);
  unit_.replace(0, 16, UnitHeader(kStamp + 2));
  EXPECT_THAT(Copies(), IsEmpty());
  EXPECT_THAT(scan_.damaged, IsEmpty());
  unit_[9] ^= 1;
  EXPECT_THAT(Copies(), IsEmpty());
  EXPECT_THAT(scan_.damaged, ElementsAre(0));
}

TEST(SealedRecordTest, SurvivesOneRottenPlaceAndATornWrite) {
  for (uint64_t place = 0; place < 4; ++place) {
    SimMedium medium;
    const auto contents = medium.files["file"] = std::make_shared<SimMedium::Contents>();
    bool has_power = true;
    int calls = 0;
    const std::unique_ptr<File> file =
        medium.Open("file", [&] { return has_power || ++calls < 3; });
    ASSERT_TRUE(IsOk(file->Resize(SealedRecord::kFileBytes)));
    Member member;
    SealedRecord record(*file);
    EXPECT_TRUE(FailsWith(record.Load(member), ErrorCode::kNotFound));
    for (const char letter : {'a', 'b', 'c'}) {
      has_power = letter != 'c';
      member.set_name(std::string(5000, letter));
      EXPECT_EQ(record.Save(member.SerializeAsString()).ok(), has_power);
    }
    std::mt19937_64 random(place);
    EXPECT_GT(medium.LosePower(random), 0);
    contents->At(place * SealedRecord::kPlaceBytes + 100) ^= 1;
    ASSERT_TRUE(IsOk(SealedRecord(*file).Load(member)));
    EXPECT_EQ(member.name(), std::string(5000, 'b'));
  }
}

class LaterFormatTest : public testing::Test {
 protected:
  LaterFormatTest() {
    medium_.files["file"] = std::make_shared<SimMedium::Contents>();
    file_ = medium_.Open("file", [] { return true; });
  }

  template <typename Outcome>
  static void ExpectRefused(const Outcome& outcome) {
    EXPECT_TRUE(FailsWith(outcome, ErrorCode::kProtocol, "format 2; run the later release"));
  }

  SimMedium medium_;
  std::unique_ptr<File> file_;
};

TEST_F(LaterFormatTest, OfAUnitOfTheLogIsRefused) {
  std::vector<uint8_t> unit(kFirstRecordAt);
  unit[0] = 2;
  StoreBigEndian(&unit[4], Crc32c(ByteView(unit).subspan(8, 8), 2));
  ExpectRefused(ScanUnit(unit));
}

TEST_F(LaterFormatTest, OfASealedRecordIsRefusedThoughAnOlderOneIsSound) {
  ASSERT_TRUE(IsOk(file_->Resize(SealedRecord::kFileBytes)));
  ASSERT_TRUE(IsOk(SealedRecord(*file_).Save("")));
  std::array<uint8_t, 20> place{2};
  StoreBigEndian<uint64_t>(&place[8], 2);
  StoreBigEndian(&place[16], Crc32c(ByteView(place).first(16)));
  ASSERT_TRUE(IsOk(file_->Write(SealedRecord::kPlaceBytes, place)));
  Member member;
  ExpectRefused(SealedRecord(*file_).Load(member));
}

TEST_F(LaterFormatTest, OfAStagedBatchIsRefused) {
  ASSERT_TRUE(IsOk(SaveBatch(*file_, {})));
  ASSERT_TRUE(IsOk(LoadBatch(*file_)));
  ASSERT_TRUE(IsOk(file_->Write(0, std::array<uint8_t, 1>{2})));
  ExpectRefused(LoadBatch(*file_));
}

Members HelpersIn(int racks, int per_rack) {
  Members helpers(racks * per_rack);
  for (int i = 0; i < racks * per_rack; ++i) {
    helpers[i].set_node(i + 1);
    helpers[i].set_name(fmt::format("{:02}", i));
    helpers[i].set_rack(fmt::format("{:02}", i / per_rack));
  }
  return helpers;
}

Geometry GeometryOf(uint32_t groups, uint32_t copies, uint32_t rack_failures) {
  Spec spec = SpecOf("rs-6-3", kGiB, kMiB, copies);
  spec.set_groups(groups);
  spec.set_rack_failures(rack_failures);
  return *Geometry::Of(spec);
}

TEST(VolumePlacementTest, BlockJOfStripeSIsOnNodeJPlusS) {
  const std::vector<Members> groups = PlaceGroups(GeometryOf(9, 3, 1), HelpersIn(3, 3));
  for (uint64_t group = 0; group < 9; ++group) {
    for (uint64_t slot = 0; slot < 9; ++slot)
      EXPECT_EQ(groups[group][slot].node(), (slot + group) % 9 + 1);
  }
}

TEST(VolumePlacementTest, NoRackHasMoreThanItMayLoseAndAllHelpersShareAlike) {
  std::map<uint64_t, int> loads;
  for (const Members& members : PlaceGroups(GeometryOf(30, 3, 1), HelpersIn(5, 6))) {
    for (const Member& member : members) {
      ++loads[member.node()];
      EXPECT_EQ(std::ranges::count(members, member.rack(), &Member::rack), 3);
    }
  }
  for (const auto& [node, load] : loads) EXPECT_EQ(load, 9);
}

TEST(VolumePlacementTest, CopiesSpanAsManyRacksAsAskedWhoeverIsAbsent) {
  for (const auto& [copies, rack_failures] : {std::pair(3U, 1U), {4, 1}, {2, 1}, {3, 2}, {3, 0}}) {
    const Geometry geometry = GeometryOf(9, copies, rack_failures);
    for (const Members& members : PlaceGroups(geometry, HelpersIn(3, 3))) {
      Config config;
      config.mutable_members()->Add(members.begin(), members.end());
      for (int absent = 0; absent <= 9; ++absent) {
        config.set_present(FirstBits(9) & ~Bit(absent));
        for (int slot = 0; slot < 6; ++slot) {
          const LogPlace place = PlaceLog(geometry, config, slot);
          std::set<std::string> racks;
          for (const int holder : BitsOf(place.holders())) racks.insert(members[holder].rack());
          EXPECT_EQ(std::popcount(place.holders() & config.present()), copies);
          EXPECT_EQ(std::popcount((place.holders() | place.witnesses()) & config.present()), 4);
          EXPECT_EQ(place.head() == static_cast<uint32_t>(slot), slot != absent);
          EXPECT_GE(racks.size(), rack_failures + 1);
          EXPECT_TRUE(absent < 9 || racks.size() == rack_failures + 1);
        }
      }
    }
  }
}

}  // namespace
}  // namespace stripeline::volume
