#include <nlohmann/json.hpp>

#include "base/testing/ports.h"
#include "base/testing/shell.h"

namespace stripeline::cli {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// The coordinator's tests run these commands against a live one.
class CommandLineTest : public ::testing::Test {
 protected:
  ShellResult Stripeline(const std::string& arguments) const {
    return RunInShell(fmt::format("STRIPELINE_COORDINATOR={} '{}' {}", closed_.address().ToString(),
                                  STRIPELINE_CLI_PATH, arguments));
  }

  const ClosedPort closed_;
};

TEST_F(CommandLineTest, EveryCommandHasHelp) {
  for (const std::string command :
       {"", "status", "trust", "release", "put", "get", "repair", "list", "remove"}) {
    const ShellResult result = Stripeline(command + " --help");
    EXPECT_EQ(result.exit_status, 0) << command;
    EXPECT_THAT(result.out, HasSubstr("Usage: stripeline " + command));
    EXPECT_THAT(result.out, HasSubstr("--coordinator"));
  }
  EXPECT_THAT(Stripeline("--version").out, ::testing::MatchesRegex("stripeline [0-9.]+\n"));
}

TEST_F(CommandLineTest, WrongUsageExitsWithTwoAndStillPrintsJson) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"stats", "stats"},
      {"status extra", "extra"},
      {"status --coordinator nowhere", "no port"},
      {"trust blk_1", "INDEX"},
      {"trust blk_1 -1", "-1"},
      {"trust blk_1 0,256", "256"},
      {"release", "GROUP"},
      {"put file", "NAME"},
      {"put file ''", "is empty"},
      {"put file 'a\tb'", "control character"},
      {"put file '\xff'", "not UTF-8"},
      {"put file " + std::string(256, 'a'), "has 256 bytes"},
      {"put file a --code lrc-6-2-2", "lrc-12-2-2"},
      {"put file a --block-size 0", "1 KiB to"},
      {"put file a --block-size 1GiB", "1 KiB to"},
      {"put file a --block-size 1500KiB", "multiple of the cell"},
      {"put file a --block-size big", "is no size"},
      {"repair --scheme fastest", "chain"}};
  for (const auto& [arguments, words] : cases) {
    const ShellResult plain = Stripeline(arguments);
    EXPECT_EQ(plain.exit_status, 2) << arguments;
    EXPECT_EQ(plain.out, "");
    EXPECT_THAT(plain.err, HasSubstr(words));
    const ShellResult json = Stripeline(arguments + " --json");
    EXPECT_EQ(json.exit_status, 2) << arguments;
    EXPECT_THAT(nlohmann::json::parse(json.out).at("error").get<std::string>(), HasSubstr(words));
  }
  EXPECT_EQ(Stripeline("").exit_status, 2);
}

TEST_F(CommandLineTest, OutputThatCannotBeWrittenExitsWithOne) {
  const TempDir dir;
  ASSERT_TRUE(IsOk(ReplaceFile(dir / "block", "x")));
  ASSERT_TRUE(IsOk(ReplaceFile(
      dir / "plan",
      R"({"code": "xor-1-1", "block_bytes": 1, "blocks": ["a", null], "targets": ["b"]})")));
  const std::vector<std::string> commands = {
      "--help",
      "--version",
      "manual",
      "completion",
      "hadoop-settings",
      "plan plan",
      "plan plan --json",
      "certs --dir certs",
      "rebuild --format hdfs --code xor-1-1 --group-bytes 1 --out out 0=block"};
  for (const std::string& command : commands) {
    const ShellResult result =
        RunInShell(fmt::format("cd '{}' && STRIPELINE_JAR=block '{}' {} >/dev/full", dir / ".",
                               STRIPELINE_CLI_PATH, command));
    EXPECT_EQ(result.exit_status, 1) << command;
    EXPECT_EQ(result.err, "stripeline: cannot write to standard output\n") << command;
  }
}

TEST_F(CommandLineTest, AnUnreachableCoordinatorExitsWithOne) {
  for (const std::string command : {"status", "status --watch", "trust blk_1 0", "release blk_1"}) {
    const ShellResult result = Stripeline(command + " --json");
    EXPECT_EQ(result.exit_status, 1) << command;
    EXPECT_THAT(nlohmann::json::parse(result.out).at("error").get<std::string>(),
                HasSubstr("cannot reach a coordinator at " + closed_.address().ToString()));
  }
}

TEST_F(CommandLineTest, TheOptionOutranksTheEnvironmentOnEitherSideOfTheCommand) {
  const ClosedPort other;
  const std::string option = " --coordinator " + other.address().ToString() + " ";
  for (const std::string& arguments : {option + "status", "status" + option}) {
    const ShellResult result = Stripeline(arguments);
    EXPECT_THAT(result.err, HasSubstr(other.address().ToString()));
    EXPECT_THAT(result.err, Not(HasSubstr(closed_.address().ToString())));
  }
}

}  // namespace
}  // namespace stripeline::cli
