#include "base/settings.h"

#include "base/file.h"
#include "base/testing/support.h"

namespace stripeline {
namespace {

constexpr std::string_view kClean = R"(# A comment.
listen = "127.0.0.1:7000"
peer = ""
name = "dn-1"
scheme = "rack-chain"
checked = true
[repair]
slot_count = 8
slice = "32KiB"
timeout = "5s"
)";
constexpr std::string_view kCleanValues = "127.0.0.1:7000 none dn-1 rack-chain true 8 32768 5000";

class SettingsTest : public ::testing::Test {
 protected:
  Result<SettingsFile> Load(std::string_view content) {
    SL_TRY(ReplaceFile(path_, content));
    return SettingsFile::Load(path_);
  }

  // Every kind of setting, in one line.
  Result<std::string> Read(std::string_view content) {
    SL_ASSIGN(SettingsFile file, Load(content));
    const auto show = [](const std::optional<Address>& at) { return at ? at->ToString() : "none"; };
    std::string values = fmt::format(
        "{} {} {} {} {} {} {} {}", show(file.ListenEndpoint("listen", "localhost:1")),
        show(file.Endpoint("peer", "far:2")), file.Text("name", "anon"),
        file.Choice("scheme", "chain", {"chain", "rack-chain"}), file.Flag("checked", false),
        file.Count("repair.slot_count", 4, 1, 64), file.Bytes("repair.slice", 512, 512, kMiB),
        file.Duration("repair.timeout", Millis(100), Millis(10), Millis(60'000)).count());
    SL_TRY(file.Finish());
    return values;
  }

  std::string Outcome(std::string_view content) {
    const Result<std::string> values = Read(content);
    return values.ok() ? *values : values.error().message;
  }

  const TempDir dir_;
  const std::string path_ = dir_ / "site.toml";
};

std::string Respell(std::string_view text, const std::function<std::string(char)>& spell) {
  std::string spelled;
  for (const char letter : text) spelled += spell(letter);
  return spelled;
}

TEST_F(SettingsTest, ReadsValuesOrFallsBack) {
  EXPECT_EQ(Outcome(kClean), kCleanValues);
  EXPECT_EQ(Outcome(""), "localhost:1 far:2 anon chain false 4 512 100");
  EXPECT_EQ(SettingsFile::Load("")->Text("name", "anon"), "anon");
}

TEST_F(SettingsTest, ReadsEveryEncodingAndLineEndAlike) {
  const auto line_ends = [](const char* end) {
    return Respell(kClean, [&](char c) { return c == '\n' ? end : std::string(1, c); });
  };
  const std::string little = Respell(line_ends("\r\n"), [](char c) {
    return std::string{c, '\0'};
  });
  const std::string big = Respell(kClean, [](char c) { return std::string{'\0', c}; });
  for (const std::string& content :
       {"\xef\xbb\xbf" + std::string(kClean), line_ends("\r\n"), line_ends("\r"), little,
        "\xff\xfe" + little, big, "\xfe\xff" + big}) {
    EXPECT_EQ(Outcome(content), kCleanValues);
  }
}

TEST_F(SettingsTest, ForgivesCaseQuotesAndSpaces) {
  EXPECT_EQ(Outcome(R"(LISTEN = " 127.0.0.1:7000 "
                       Peer = " "
                       Name = "dn-1 "
                       scheme = "Rack_Chain"
                       checked = "Yes"
                       Repair = { slot-count = "8", slice = 32768, timeout = "5 Seconds" })"),
            kCleanValues);
}

TEST_F(SettingsTest, AMistakeNamesTheFileLineKeyAndAllowedValues) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"checked = 2", "checked must be true or false, not 2"},
      {"scheme = 'ring'", "scheme must be one of chain, rack-chain, not \"ring\""},
      {"repair.slot_count = 65", "repair.slot_count must be a whole number from 1 to 64, not 65"},
      {"repair.slot_count = -1", "repair.slot_count must be a whole number from 1 to 64, not -1"},
      {"repair.slice = '2MiB'", R"(repair.slice must be a size from "512B" to "1MiB")"},
      {"repair.timeout = 5", R"(repair.timeout must be a duration from "10ms" to "1min", with)"},
      {"name = ['a']", "name must be text in quotes, without control characters, not a list"},
      {"name = 1.10", "name must be text in quotes"},
      {R"(name = "a\u0000b")", "name must be text in quotes"},
      {"peer = 'far:0'", "peer must be \"host:port\""},
      {"listen = 7000", "listen must be \"host:port\""},
      {"shceme = 'chain'", "shceme is not a setting; did you mean scheme?"},
      {"slice = 512", "slice is not a setting; did you mean repair.slice?"},
      {"zzzzzzzz = 1", "zzzzzzzz is not a setting; the settings are checked, insecure, listen,"},
      {"name = '" + std::string(5000, 'a') + "'", "longer than the limit of 4096 bytes"}};
  for (const auto& [line, words] : cases) {
    EXPECT_THAT(Outcome("\n" + line), ::testing::StartsWith(path_ + ", line 2: " + words));
  }
}

TEST_F(SettingsTest, BrokenSyntaxGetsARemedy) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"repair.timeout = 5s", "the value of repair.timeout must be"},
      {"name = \u201cdn\u201d", "curly quotes"},
      {"name\u00a0= 'dn'", "non-breaking"},
      {"name = 'caf\xe9 x'", "save the file as UTF-8"},
      {"name: dn", "key = value"},
      {R"(name = "C:\data")", "single quotes"},
      {"name = 'a'\nname = 'b'", "keep one"},
      {"name = 'a'\nNAME = 'b'", "line 2: NAME repeats name of line 1"}};
  for (const auto& [content, words] : cases) {
    EXPECT_TRUE(FailsWith(Read(content), ErrorCode::kInvalidArgument, words));
  }
  EXPECT_TRUE(FailsWith(SettingsFile::Load(dir_ / "none"), ErrorCode::kNotFound, dir_ / "none"));
}

TEST_F(SettingsTest, ListeningBeyondLoopbackNeedsInsecure) {
  EXPECT_TRUE(
      FailsWith(Read("listen = '0.0.0.0:7'"), ErrorCode::kInvalidArgument, "set insecure = true"));
  EXPECT_THAT(Outcome("listen = '0.0.0.0:7'\ninsecure = true"),
              ::testing::StartsWith("0.0.0.0:7 "));
}

TEST_F(SettingsTest, RelativePathsStartAtTheFile) {
  Result<SettingsFile> file = Load("near = 'data'\nfar = '/data'\nnone = ''\nhome = '~/data'");
  ASSERT_TRUE(IsOk(file));
  EXPECT_EQ(file->Path("near", ""), dir_ / "data");
  EXPECT_EQ(file->Path("far", ""), "/data");
  EXPECT_EQ(file->Path("none", "/x"), "");
  EXPECT_EQ(file->Path("home", "/x"), "/x");
  file->Reject("far", "a later mistake");
  EXPECT_TRUE(
      FailsWith(file->Finish(), ErrorCode::kInvalidArgument, "line 4: home must be a path"));
}

}  // namespace
}  // namespace stripeline
