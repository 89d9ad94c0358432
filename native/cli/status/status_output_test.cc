#include <google/protobuf/text_format.h>

#include <nlohmann/json.hpp>

#include "base/clock.h"
#include "base/testing/support.h"
#include "cli/common/json_text.h"
#include "cli/status/json_output.h"
#include "cli/status/text_output.h"
#include "wire/outcomes.h"

namespace stripeline::cli {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;
using ::testing::Not;

wire::StatusReply BusyCluster() {
  wire::StatusReply status;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(R"(
      version: "1.0" coordinator: "c" redis_connected: true
      helpers { alive: true helper { name: "a" rack: "/r1" address: "a:1" datanode_id: "dn"
                                     version: "1.0" slots: 8 slots_in_use: 2 } }
      helpers { helper { name: "far-away" address: "b:1" slots: 8 stock_reason: "block_tokens" } }
      counts { key: "repairs.pipelined" value: 40 }
      counts { key: "repairs.no_spare" value: 4 }
      counts { key: "repairs.fell_back.busy" value: 2 }
      counts { key: "repairs.fell_back.timed_out" value: 3 }
      counts { key: "reads.failed.disk" value: 1 }
      counts { key: "reads.pipelined" value: 7 }
      counts { key: "reads.no_spare" value: 6 }
      counts { key: "reads.fell_back.busy" value: 5 }
      counts { key: "archives.pipelined" value: 9 }
      running { group: "p:blk_1" helper: "a" done_bytes: 524288 total_bytes: 2097152 }
      held { name: "p:blk_2" reason: "they disagree" trusted: [0, 1] wrong: 7 })",
                                                            &status));
  return status;
}

TEST(StatusOutputTest, JsonHasEveryFieldWhenIdle) {
  const Json zeros = Json::parse(R"({"pipelined": 0, "fell_back": 0, "failed": 0, "no_spare": 0,
                                     "fell_back_reasons": {}, "failed_reasons": {}})");
  Json expected = Json::parse(R"({"helpers": [], "running": [], "held": [], "jobs": [],
      "coordinator": "", "rack_bandwidth": 0, "redis_connected": false})");
  expected["repairs"] = zeros;
  expected["reads"] = zeros;
  EXPECT_EQ(Json::parse(StatusJson({})), expected);
}

TEST(StatusOutputTest, RecoveryShowsProgressRateAndTimeLeftOrWhyNot) {
  const std::vector<std::tuple<std::string, std::string, Json>> cases = {
      {"detail: 'why'", "No count: why", nullptr},
      {"state: STATE_STALE detail: 'why' backlog { waiting: 3 } blocks_per_second: 1",
       "No new count (the last was 3): why", nullptr},
      {"state: STATE_CURRENT backlog { missing: 2 }", "No block needs repair; 2 MISSING", 0},
      {"state: STATE_CURRENT peak: 8 backlog { ordered: 8 }",
       "0 of 8 blocks repaired (0%), no rate yet", nullptr},
      {"state: STATE_CURRENT peak: 400 backlog { waiting: 290 ordered: 10 } blocks_per_second: 0.5",
       "100 of 400 blocks repaired (25%), 0.50 blocks/s, 10 min left", 600},
      {"state: STATE_CURRENT peak: 8", "8 of 8 blocks repaired (100%)", 0}};
  for (const auto& [fields, line, seconds_left] : cases) {
    wire::StatusReply status;
    ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(fields, status.mutable_recovery()));
    EXPECT_EQ(RecoveryLine(status.recovery()), line);
    EXPECT_EQ(Json::parse(StatusJson(status))["recovery"]["seconds_left"], seconds_left) << fields;
  }
}

TEST(StatusOutputTest, JsonSumsTheReasons) {
  const Json status = Json::parse(StatusJson(BusyCluster()));
  EXPECT_EQ(status["helpers"][0], Json::parse(R"({"name": "a", "rack": "/r1", "alive": true,
      "address": "a:1", "datanode_id": "dn", "version": "1.0", "slots": 8, "slots_in_use": 2,
      "stock_reason": "", "rack_from_namenode": false, "client_address": "", "tls": false,
      "switched_off": false, "bandwidth": 0, "volume_log_bytes": 0,
      "certificate_expiry_unix_ms": null, "certificate_expires_soon": false})"));
  EXPECT_EQ(status["repairs"], Json::parse(R"({"pipelined": 40, "fell_back": 5, "failed": 0,
      "no_spare": 4, "fell_back_reasons": {"busy": 2, "timed_out": 3}, "failed_reasons": {}})"));
  EXPECT_EQ(status["reads"], Json::parse(R"({"pipelined": 7, "fell_back": 5, "failed": 1,
      "no_spare": 6, "fell_back_reasons": {"busy": 5}, "failed_reasons": {"disk": 1}})"));
  EXPECT_EQ(status["running"], Json::parse(R"([{"group": "p:blk_1", "helper": "a",
      "done_bytes": 524288, "total_bytes": 2097152}])"));
  EXPECT_EQ(status["held"], Json::parse(R"([{"name": "p:blk_2", "reason": "they disagree",
      "trusted": [0, 1], "wrong": [7]}])"));
}

TEST(StatusOutputTest, TextLinesUpAndEndsWithTheRemedy) {
  const std::string text = StatusText(BusyCluster());
  EXPECT_THAT(text, ::testing::StartsWith(R"(Coordinator 1.0 on c; Redis is connected

Helpers: 1 of 2 alive
  NAME      STATE  RACK  ADDRESS  TLS  SLOTS  VERSION  DATANODE
  a         alive  /r1   a:1      no   2/8    1.0      dn
  far-away  DEAD   -     b:1      no   0/8    -        stock: block_tokens

Blocks repaired and ranges read
  WORK     PIPELINED  NO SPARE  FELL BACK                FAILED
  repairs  40         4         5 (2 busy, 3 timed_out)  0
  reads    7          6         5 (5 busy)               1 (1 disk)

Running repairs: 1
  GROUP    HELPER  DONE
  p:blk_1  a       25% of 2.0 MiB

*** HELD GROUPS: 1 ***
  GROUP    TRUSTED  WRONG  REASON
  p:blk_2  0,1      7      they disagree
)"));
  EXPECT_THAT(text, HasSubstr("stripeline trust GROUP INDEX..."));
  EXPECT_THAT(StatusText({}), Not(HasSubstr("HELD")));
}

TEST(StatusOutputTest, WarnsOfCertificatesThatExpireWithinThirtyDays) {
  const std::vector<std::pair<int, std::string>> cases = {
      {30 * 24 + 1, ""}, {30 * 24 - 1, "in 29 days"}, {1, "within 2 days"}, {-1, "EXPIRED"}};
  for (const auto& [hours, warning] : cases) {
    wire::StatusReply status = BusyCluster();
    const int64_t expiry = UnixMillis() + Millis(std::chrono::hours(hours)).count();
    status.mutable_helpers(0)->mutable_helper()->set_certificate_expiry_unix_ms(expiry);
    const std::string text = StatusText(status);
    EXPECT_THAT(text, HasSubstr("a:1      yes"));
    EXPECT_THAT(text, HasSubstr(warning));
    EXPECT_EQ(text.find("TO RENEW: 1") == std::string::npos, warning.empty());
    const Json helper = Json::parse(StatusJson(status))["helpers"][0];
    EXPECT_EQ(helper["tls"], true);
    EXPECT_EQ(helper["certificate_expiry_unix_ms"], expiry);
    EXPECT_EQ(helper["certificate_expires_soon"], !warning.empty());
  }
}

TEST(StatusOutputTest, PeersCannotSteerTheTerminal) {
  const std::string hostile = "\x1b[2J\r\u009b";
  wire::StatusReply status = BusyCluster();
  status.set_version(hostile);
  status.mutable_helpers(0)->mutable_helper()->set_name(hostile);
  status.mutable_held(0)->set_name(hostile);
  status.mutable_running(0)->set_group(hostile);
  (*status.mutable_counts())["repairs.failed." + hostile] = 1;
  for (const std::string& output :
       {StatusText(status), StatusJson(status), ResolvedGroupText(status.held(0))}) {
    EXPECT_EQ(output.find_first_of("\x1b\r\x9b"), std::string::npos) << output;
  }
  EXPECT_EQ(Json::parse(StatusJson(status))["helpers"][0]["name"], hostile);
  EXPECT_EQ(Json::parse(ErrorJson("bad \xff"))["error"], "bad \ufffd");
}

}  // namespace
}  // namespace stripeline::cli
