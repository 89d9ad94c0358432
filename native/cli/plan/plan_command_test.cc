#include <nlohmann/json.hpp>

#include "base/testing/shell.h"

namespace stripeline::cli {
namespace {

using ::testing::HasSubstr;
using Json = nlohmann::json;

class PlanCommandTest : public ::testing::Test {
 protected:
  ShellResult Plan(const std::string& content, std::string_view flags = "--json") {
    EXPECT_TRUE(IsOk(ReplaceFile(dir_ / "plan.json", content)));
    return RunInShell(
        fmt::format("'{}' plan '{}' {}", STRIPELINE_CLI_PATH, dir_ / "plan.json", flags));
  }

  TempDir dir_;
  Json file_ = Json::parse(R"({
      "code": "rs-2-2", "scheme": "weighted-chain", "block_bytes": 67108864,
      "blocks": ["a", null, "b", "c"], "targets": ["x"],
      "racks": {"a": "/r1", "b": "/r1", "c": "/r2", "x": "/r2"},
      "host_mbit": 500, "mbit": {"a": {"b": 57.2, "c": 10, "x": 10}, "b": {"a": 10, "x": 10}}})");
};

TEST_F(PlanCommandTest, PrintsTheSecondsAndTransfersOfTheFastestPath) {
  const ShellResult result = Plan(file_.dump());
  ASSERT_EQ(result.exit_status, 0) << result.err;
  const Json answer = Json::parse(result.out);
  EXPECT_NEAR(answer["seconds"].get<double>(), 67108864 / 62.5e6, 0.01);
  EXPECT_EQ(answer["transfers"], Json::parse(R"([{"from": "b", "to": "c", "bytes": 67108864},
                                                 {"from": "c", "to": "x", "bytes": 67108864}])"));
}

TEST_F(PlanCommandTest, ExplainsItsChoiceWithADiagram) {
  file_.erase("scheme");
  const std::string text = Plan(file_.dump(), "").out;
  EXPECT_THAT(text, HasSubstr("weighted-chain takes 1.075 s. It was chosen because no scheme"));
  EXPECT_THAT(text,
              HasSubstr("  b ==== 64.0 MiB ====> c  /r1 to /r2\n  c ---- 64.0 MiB ----> x\n"));
  EXPECT_THAT(text, HasSubstr("the path from b to x"));
}

TEST_F(PlanCommandTest, ReadsAFileAsPeopleSaveIt) {
  const std::string clean = Plan(file_.dump()).out;
  file_.erase("scheme");
  file_["Scheme"] = "Weighted-Chain";
  file_["code"] = "RS-2-2";
  EXPECT_EQ(Plan("\xef\xbb\xbf\r\n// a note\r\n" + file_.dump() + "\r\n").out, clean);
}

TEST_F(PlanCommandTest, MistakesAreNamed) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {R"({"blocks": ["a", null, null, null], "racks": null, "mbit": null})", "too few"},
      {R"({"blocks": ["a", null]})", "4 hosts"},
      {R"({"targets": ["x", "y"]})", "targets must"},
      {R"({"mbit": {"a": {"z": 5}}})", R"(mbit.a names the unknown host "z")"},
      {R"({"mbit": {"a": {"b": 0}}})", "mbit.a.b must be a rate"},
      {R"({"host_mbit": -1})", "host_mbit must be a rate"},
      {R"({"rack_mbit": {"/r9": 1}})", R"(unknown rack "/r9")"},
      {R"({"block_bytes": 1.5})", "block_bytes"},
      {R"({"scheme": "star"})", "scatter"},
      {R"({"code": "rs-300-2"})", "rs-300-2"},
      {R"({"rack": {}})", R"("rack" is unknown)"}};
  for (const auto& [patch, words] : mistakes) {
    Json file = file_;
    file.merge_patch(Json::parse(patch));
    const ShellResult result = Plan(file.dump());
    EXPECT_EQ(result.exit_status, 1) << patch;
    EXPECT_THAT(Json::parse(result.out)["error"].get<std::string>(), HasSubstr(words));
  }
  EXPECT_THAT(Plan("", "--help").out, HasSubstr("Usage: stripeline plan"));
  EXPECT_THAT(Plan("{\n\"code\": }").err, HasSubstr("line 2"));
  EXPECT_THAT(Plan(std::string(100000, '[') + std::string(100000, ']')).err, HasSubstr("deeper"));
}

}  // namespace
}  // namespace stripeline::cli
