#include "coordinator/settings.h"

#include "base/file.h"
#include "base/testing/support.h"

namespace stripeline::coordinator {
namespace {

Result<Settings> ReadSettings(std::string_view content) {
  const TempDir dir;
  SL_TRY(ReplaceFile(dir / "coordinator.toml", content));
  SL_ASSIGN(SettingsFile file, SettingsFile::Load(dir / "coordinator.toml"));
  Settings settings = Settings::Read(file);
  SL_TRY(file.Finish());
  return settings;
}

TEST(CoordinatorSettingsTest, HasDefaultsForEverything) {
  const Result<Settings> settings = ReadSettings("");
  ASSERT_TRUE(IsOk(settings));
  EXPECT_EQ(settings->listen.ToString(), "127.0.0.1:9892");
  EXPECT_EQ(settings->metrics_listen.value_or(Address()).ToString(), "127.0.0.1:9894");
  EXPECT_FALSE(settings->redis.has_value());
  EXPECT_EQ(settings->redis_server, "redis-server");
  EXPECT_EQ(settings->state_dir, "/var/lib/stripeline/coordinator");
  EXPECT_EQ(settings->helper_timeout, Millis(5000));
}

TEST(CoordinatorSettingsTest, ReadsRedisUrls) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"redis://db:7000", "redis://db:7000/0"},
      {"REDIS://db/3", "redis://db:6379/3"},
      {"redis://[::1]/", "redis://[::1]:6379/0"},
      {"unix:///Run/r.sock", "unix:///Run/r.sock"}};
  for (const auto& [url, meaning] : cases) {
    const Result<Settings> settings = ReadSettings("redis_url = '" + url + "'");
    ASSERT_TRUE(IsOk(settings));
    EXPECT_EQ(settings->redis.value_or(RedisEndpoint()).ToString(), meaning);
  }
}

TEST(CoordinatorSettingsTest, RefusesWhatCannotWork) {
  for (const std::string line :
       {"listen = ''", "listen = '0.0.0.0:1'", "metrics_listen = '0.0.0.0:1'", "state_dir = ''",
        "redis_server = ''", "helper_timeout = '1s'", "redis_url = 'db:6379'",
        "redis_url = 'redis://db/x'", "redis_url = 'unix://r.sock'", "redis_url = 'http://db'",
        "rack_bandwidth = '1kB'", "probe_interval = '1s'", "host_mbit = 5", "host_mbit.a = 0",
        "rack_mbit.a = -1", "rack_mbit.a = nan", "rack_mbit.a = '1,5'", "path_mbit.a = 5"}) {
    const std::string key = line.substr(0, line.find(' '));
    EXPECT_TRUE(FailsWith(ReadSettings(line), ErrorCode::kInvalidArgument, key + " must be"))
        << line;
  }
}

TEST(CoordinatorSettingsTest, ReadsCapsAndLinkRates) {
  const Result<Settings> settings = ReadSettings(R"(
    rack_bandwidth = "50MB"
    [Host-Mbit]
    "*" = 8
    Dn-7.example = "0.8"
    [rack_path_mbit]
    "/A->/b " = 16
  )");
  ASSERT_TRUE(IsOk(settings));
  EXPECT_EQ(settings->rack_cap, 50e6);
  const LinkMap& rates = settings->links.fixed;
  EXPECT_EQ(rates.HostRate("other"), 1e6);
  EXPECT_EQ(rates.HostRate("Dn-7.example"), 1e5);
  EXPECT_EQ(rates.RackPathRate("/A", "/b"), 2e6);
  EXPECT_EQ(rates.RackPathRate("/b", "/A"), kUnlimited);
}

TEST(CoordinatorSettingsTest, KeepsAPasswordOutOfItsMessage) {
  const Result<Settings> settings = ReadSettings("redis_url = 'redis://:hunter2@db:6379'");
  ASSERT_TRUE(FailsWith(settings, ErrorCode::kInvalidArgument, "no password"));
  EXPECT_THAT(settings.error().message, ::testing::Not(::testing::HasSubstr("hunter2")));
}

}  // namespace
}  // namespace stripeline::coordinator
