#include "helper/helper_settings.h"

#include "base/file.h"
#include "base/testing/support.h"

namespace stripeline {
namespace {

Result<HelperSettings> Parse(const std::string& toml) {
  const TempDir dir;
  SL_TRY(ReplaceFile(dir / "helper.toml", toml));
  SL_ASSIGN(SettingsFile file, SettingsFile::Load(dir / "helper.toml"));
  HelperSettings settings = HelperSettings::Read(file);
  SL_TRY(file.Finish());
  return settings;
}

TEST(HelperSettingsTest, DefaultsStayOnLoopback) {
  const HelperSettings settings = *Parse("");
  EXPECT_EQ(settings.listen.ToString(), "127.0.0.1:9890");
  EXPECT_EQ(settings.repair.slice_bytes, 32 * kKiB);
  EXPECT_EQ(settings.name, HostName());
}

TEST(HelperSettingsTest, ReadsUnitsAndAnyLetterCase) {
  const HelperSettings settings = *Parse(
      "bandwidth = '20 MB'\r\nScheme = 'PPR'\r\ninsecure = true\r\nlisten = '0.0.0.0:1'\r\n");
  EXPECT_EQ(settings.bandwidth_bytes_per_second, 20'000'000);
  EXPECT_EQ(settings.repair.scheme, "ppr");
}

TEST(HelperSettingsTest, MistakesNameTheFileTheKeyAndWhatIsAllowed) {
  const std::vector<std::array<std::string, 3>> mistakes = {
      {"listen = '0.0.0.0:9890'", "listen", "insecure"},
      {"metrics_listen = '0.0.0.0:9891'", "metrics_listen", "insecure"},
      {"listen = ''", "listen", "127.0.0.1:9890"},
      {"listen = '127.0.0.1:65533'", "client_listen", "no port 3 above"},
      {"scheme = 'star'", "scheme", "conventional"},
      {"slots = 0", "slots", "1024"},
      {"bandwidth = 20", "bandwidth", "100kB"},
      {"socket = '/" + std::string(200, 'x') + "'", "socket", "107"},
  };
  for (const auto& [toml, key, allowed] : mistakes) {
    for (const std::string& words : {std::string("helper.toml"), key, allowed}) {
      EXPECT_TRUE(FailsWith(Parse(toml), ErrorCode::kInvalidArgument, words)) << toml;
    }
  }
}

}  // namespace
}  // namespace stripeline
