#include "base/audit.h"

#include "base/file.h"
#include "base/testing/support.h"

namespace stripeline {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

class AuditTest : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(IsOk(SetAuditFile(path_))); }
  void TearDown() override { ASSERT_TRUE(IsOk(SetAuditFile(""))); }
  std::string Text() const { return *ReadWholeFile(path_, kMiB); }

  const TempDir dir_;
  const std::string path_ = dir_ / "audit.log";
};

TEST_F(AuditTest, NoTextCanForgeAFieldOrALine) {
  Audit(
      {.who = "eve\" role=\"admin\n\u2028\\", .role = "read-only", .from = "a:1", .action = "put"});
  EXPECT_THAT(Text(), ::testing::MatchesRegex("audit v=1 time=20[-0-9]+T[:.0-9]+Z who=[^\n]*\n"));
  EXPECT_THAT(Text(), EndsWith(R"(who="eve\x22 role\x3d\x22admin\x0a\xe2\x80\xa8\x5c" )"
                               R"(role="read-only" from="a:1" action="put" arguments="" outcome=ok)"
                               "\n"));
}

TEST_F(AuditTest, FollowsARotation) {
  Audit({.action = "first"});
  std::filesystem::rename(path_, dir_ / "old");
  Audit({.action = "second", .outcome = Error{ErrorCode::kNotFound, "why"}});
  EXPECT_THAT(Text(), ::testing::Not(HasSubstr("first")));
  EXPECT_THAT(Text(), EndsWith("outcome=failed error=not_found message=\"why\"\n"));
  EXPECT_FALSE(SetAuditFile(dir_ / "no/folder").ok());
}

TEST_F(AuditTest, CountsAFloodOfRefusalsButKeepsEveryAction) {
  for (int i = 0; i < 3 * kRefusalsPerPeriod; ++i) Audit({.action = "connect", .refused = true});
  Audit({.action = "release"});
  EXPECT_LE(std::ranges::count(Text(), '\n'), 2 * kRefusalsPerPeriod + 1);
  EXPECT_THAT(Text(), HasSubstr(R"(action="release" arguments="" outcome=ok refusals_omitted=)"));
}

}  // namespace
}  // namespace stripeline
