#include "coordinator/redis/child_process.h"

#include <unistd.h>

#include "coordinator/testing/fixture.h"

namespace stripeline::coordinator {
namespace {

TEST(ChildProcessTest, RunsInTheCLocale) {
  const Result<std::unique_ptr<ChildProcess>> child =
      ChildProcess::Start({"sh", "-c", R"(test "$LC_ALL" = C)"}, "/", Fd(::dup(STDERR_FILENO)));
  ASSERT_TRUE(IsOk(child));
  ASSERT_TRUE(Eventually([&] { return (*child)->Poll().has_value(); }));
  EXPECT_EQ((*child)->Poll(), "exit status 0");
}

}  // namespace
}  // namespace stripeline::coordinator
