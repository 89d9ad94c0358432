#include "cli/rebuild/rebuild_command.h"

#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <nlohmann/json.hpp>

#include "coding/testing/groups.h"
#include "store/testing/files.h"

namespace stripeline::cli {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using Words = std::vector<std::string>;

class RebuildCommand : public testing::Test {
 protected:
  RebuildCommand() { Write("rs-3-2", 100, 750); }

  // Puts block i of a random group in the file "blk_i".
  void Write(const std::string& code, uint64_t cell_bytes, uint64_t group_bytes) {
    blocks_ = RandomGroup(MakeStripe(code, cell_bytes, group_bytes), group_bytes);
    for (size_t i = 0; i < blocks_.size(); ++i) PutFile(Path(i), blocks_[i]);
    options_ = {{"--format", "hdfs"},
                {"--code", code},
                {"--cell", std::to_string(cell_bytes)},
                {"--group-bytes", std::to_string(group_bytes)},
                {"--out", out_}};
  }

  std::string Path(size_t index) const { return dir_ / fmt::format("blk_{}", index); }

  void Damage(int index, size_t offset) {
    std::vector<uint8_t> damaged = blocks_[index];
    damaged.at(offset) ^= 1;
    PutFile(Path(index), damaged);
  }

  int Run(const Indices& inputs, Words words = {}) {
    for (const auto& [option, value] : options_) words.insert(words.begin(), {option, value});
    for (const int index : inputs) words.push_back(fmt::format("{}={}", index, Path(index)));
    words.insert(words.begin(), "rebuild");
    std::reverse(words.begin(), words.end());  // As CLI11 wants them.

    CLI::App app;
    int exit_status = -1;
    AddRebuildCommand(app, exit_status);
    std::ostringstream out;
    std::ostringstream err;
    std::streambuf* const real_out = std::cout.rdbuf(out.rdbuf());
    std::streambuf* const real_err = std::cerr.rdbuf(err.rdbuf());
    EXPECT_NO_THROW(app.parse(words));
    std::cout.rdbuf(real_out);
    std::cerr.rdbuf(real_err);
    stdout_ = out.str();
    stderr_ = err.str();
    return exit_status;
  }

  void ExpectRebuilt(const Indices& lost, ChecksumLayout layout = {}) {
    for (const int index : lost) {
      const std::string path = fmt::format("{}/{}", out_, index);
      EXPECT_TRUE(GetFile(path) == blocks_[index]) << path;
      EXPECT_TRUE(GetFile(path + ".meta") == MetaFor(blocks_[index], layout)) << path;
    }
    EXPECT_EQ(std::distance(fs::directory_iterator(out_), {}), 2 * lost.size());
    fs::remove_all(out_);
  }

  void ExpectRefused(int exit_status, int expected_status, const std::string& words) {
    EXPECT_EQ(exit_status, expected_status) << stderr_;
    EXPECT_THAT(stderr_, HasSubstr(words));
    EXPECT_TRUE(!fs::exists(out_) || fs::is_empty(out_));
  }

  TempDir dir_;
  const std::string out_ = dir_ / "out";
  Blocks blocks_;
  std::map<std::string, std::string> options_;
  std::string stdout_;
  std::string stderr_;
};

TEST_F(RebuildCommand, TakesTheLocalCodeAndNamesALossThatItCannotDecode) {
  for (const uint64_t bytes : {650, 1200, 1850}) {
    Write("lrc-12-2-2", 100, bytes);
    const Stripe stripe = MakeStripe("lrc-12-2-2", 100, bytes);
    ASSERT_EQ(Run(SurvivorsOf(stripe, {0, 1, 13})), 0) << stderr_;
    ExpectRebuilt({0, 1, 13});
    ExpectRefused(Run(SurvivorsOf(stripe, {0, 1, 2, 3})), 1, "one local group");
  }
}

TEST_F(RebuildCommand, RebuildsDataAndParityAtEveryAwkwardSize) {
  for (const char* code : {"rs-3-2", "rs-legacy-3-2"}) {
    for (const uint64_t bytes : {1, 599, 600, 601, 1799, 1800, 1801}) {
      Write(code, 600, bytes);
      ASSERT_EQ(Run(SurvivorsOf(MakeStripe(code, 600, bytes), {0, 3})), 0) << stderr_;
      ExpectRebuilt({0, 3});
    }
  }
}

TEST_F(RebuildCommand, StreamsBlocksOfSeveralPiecesWithCellsOfOneMibByDefault) {
  Write("xor-2-1", kMiB, 2 * kMiB + 777);
  options_.erase("--cell");
  ASSERT_EQ(Run({0, 2}), 0) << stderr_;
  ExpectRebuilt({1});
}

TEST_F(RebuildCommand, TakesTheCellFromAPolicy) {
  Write("RS-3-2-1k", 1024, 5000);
  options_["--cell"] = "2KiB";
  ExpectRefused(Run({0, 2, 3, 4}), 2, "--cell 2048 contradicts");
  options_["--cell"] = "2kB";
  ExpectRefused(Run({0, 2, 3, 4}), 2, "--cell 2000 contradicts");
  options_.erase("--cell");
  ASSERT_EQ(Run({0, 2, 3, 4}), 0) << stderr_;
  ExpectRebuilt({1});
}

TEST_F(RebuildCommand, TakesTheChecksumLayoutFromTheInputsUnlessTold) {
  const ChecksumLayout layout{ChecksumLayout::Type::kCrc32, 64};
  PutFile(Path(2) + "_999.meta", {0});
  PutFile(Path(2) + "_1001.meta", MetaFor(blocks_[2], layout));
  ASSERT_EQ(Run({1, 2, 3, 4}), 0) << stderr_;
  ExpectRebuilt({0}, layout);
  ASSERT_EQ(Run({1, 2, 3, 4}, {"--checksum", "CRC32C", "--checksum-chunk", "32"}), 0) << stderr_;
  ExpectRebuilt({0}, {ChecksumLayout::Type::kCrc32c, 32});
}

TEST_F(RebuildCommand, ReportsAsJson) {
  PutFile(Path(1) + ".meta", MetaFor(blocks_[1]));
  ASSERT_EQ(Run({4, 3, 2, 1}, {"--json"}), 0) << stderr_;
  const auto report = nlohmann::json::parse(stdout_);
  EXPECT_EQ(report["rebuilt"][0]["path"], out_ + "/0");
  EXPECT_EQ(report["rebuilt"][0]["bytes"], 300);
  EXPECT_EQ(report["sources"].dump(), "[1,2,3]");
  EXPECT_EQ(report["spares"].dump(), "[4]");
  EXPECT_EQ(report["without_checksums"].dump(), "[2,3,4]");

  EXPECT_EQ(Run({1}, {"--json"}), 1);
  EXPECT_THAT(nlohmann::json::parse(stdout_)["error"].get<std::string>(), HasSubstr("too few"));
}

TEST_F(RebuildCommand, AnInputThatFailsItsChecksumsIsNamed) {
  PutFile(Path(1) + ".meta", MetaFor(blocks_[1]));
  Damage(1, 10);
  ExpectRefused(Run({1, 2, 3}), 1, "input 1=" + Path(1) + ": chunk 0");
}

TEST_F(RebuildCommand, AWrongInputFailsAgainstOneSpareAndIsNamedByTwo) {
  Damage(1, 123);
  ExpectRefused(Run({1, 2, 3, 4}), 1, "spare input 4 disagrees with the others at byte 123");
  ExpectRefused(Run({0, 1, 2, 3, 4}), 1, "try again without 1");
}

TEST_F(RebuildCommand, ALateDisagreementLeavesNoPartialOutput) {
  Write("rs-1-2", kMiB, kMiB + 5);
  Damage(2, kMiB + 4);
  ExpectRefused(Run({1, 2}), 1, "at byte 1048580");
}

TEST_F(RebuildCommand, AShortBlocksPaddingMustComeOutAsZeros) {
  Damage(3, 299);
  ExpectRefused(Run({0, 1, 3}), 1, "block 2 bytes past its end");
}

TEST_F(RebuildCommand, ChecksAWholeGroupAndAcceptsEmptyFilesForAbsentBlocks) {
  Write("rs-3-2", 100, 1);
  EXPECT_EQ(Run({0, 1, 2, 3, 4}), 0) << stderr_;
  EXPECT_THAT(stdout_, HasSubstr("No block is missing"));
  ExpectRefused(Run({1, 2}), 1, "0 given, but this rs-3-2 group needs 1");
}

TEST_F(RebuildCommand, WrongUsageExitsWithTwo) {
  ExpectRefused(Run({0, 1, 1, 2}), 2, "index 1 is given twice");
  ExpectRefused(Run({0, 1, 5}), 2, "index 5 is out of range");
  for (const char* word : {"file", "0=", "=file", "1x=file"}) {
    ExpectRefused(Run({}, {word}), 2, "is not INDEX=FILE");
  }
  options_["--group-bytes"] = "0";
  ExpectRefused(Run({0, 1, 2}), 2, "a group must have");
  options_["--code"] = "xor-3-2";
  ExpectRefused(Run({0, 1, 2}), 2, "xor-K-1");
  options_["--format"] = "qfs";
  options_["--code"] = "rs-3-2";
  ExpectRefused(Run({0, 1, 2}), 2, "raid6-3-2");
}

TEST_F(RebuildCommand, UnusableInputsExitWithOne) {
  ExpectRefused(Run({0, 1}), 1, "2 given, but this rs-3-2 group needs 3");
  PutFile(Path(0), {1, 2, 3});
  ExpectRefused(Run({0, 1, 2}), 1, "it has 3 bytes, but this block must have 300; check its index");
  fs::remove(Path(0));
  ExpectRefused(Run({0, 1, 2}), 1, "No such file");
  fs::create_directory(Path(0));
  ExpectRefused(Run({0, 1, 2}), 1, "not a regular file");
}

TEST_F(RebuildCommand, ReplacesEarlierOutputButNeverAnInput) {
  fs::create_directory(out_);
  PutFile(out_ + "/0", blocks_[1]);
  EXPECT_EQ(Run({2, 3, 4}, {"1=" + out_ + "/../out/0"}), 1);
  EXPECT_THAT(stderr_, HasSubstr("would overwrite input 1"));
  EXPECT_EQ(GetFile(out_ + "/0"), blocks_[1]);
  ASSERT_EQ(Run({1, 2, 3, 4}), 0) << stderr_;
  ExpectRebuilt({0});
}

TEST_F(RebuildCommand, RunningOutOfRoomLeavesNothing) {
  rlimit usual{};
  ASSERT_EQ(::getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit tight{200, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(::setrlimit(RLIMIT_FSIZE, &tight), 0);
  const int exit_status = Run({1, 2, 3});
  ::setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  ExpectRefused(exit_status, 1, "enough room");
}

}  // namespace
}  // namespace stripeline::cli
