#include <gtest/gtest.h>

#include "base/folder.h"
#include "base/log.h"
#include "fuzz/mutate.h"

namespace stripeline::fuzz {
namespace {

constexpr uint32_t kMutationsOfASeed = 100;
constexpr uint32_t kMutationsInARow = 4;

class FuzzerTest : public ::testing::TestWithParam<std::string> {
 protected:
  FuzzerTest() { SetLogLevel(LogLevel::kError); }

  static const Family& family() { return Families().at(GetParam()); }
};

TEST_P(FuzzerTest, EachKeyLeadsToAParserThatAcceptsItsSeeds) {
  for (const Parser& parser : family()) {
    SCOPED_TRACE(parser.name);
    EXPECT_EQ(ParserOf(family(), std::string(1, parser.key)), &parser);
    EXPECT_FALSE(parser.seeds().empty());
    for (const std::string& body : parser.seeds()) {
      EXPECT_TRUE(parser.check(body)) << ::testing::PrintToString(body);
    }
  }
}

TEST_P(FuzzerTest, MutatedSeedsBreakNoPromise) {
  for (const Parser& parser : family()) {
    for (const std::string& seed : parser.seeds()) {
      std::string body;
      for (uint32_t round = 0; round < kMutationsOfASeed; ++round) {
        body = Mutated(parser, round % kMutationsInARow == 0 ? seed : body, round);
        ASSERT_NO_THROW(parser.check(body)) << parser.name << ::testing::PrintToString(body);
      }
    }
  }
}

TEST_P(FuzzerTest, InputsThatOnceFailedBreakNoPromise) {
  const std::string folder = fmt::format("{}/{}", STRIPELINE_KEPT_INPUTS, GetParam());
  for (const std::string& name : Must(ListFolder(folder))) {
    const std::string input = Must(ReadWholeFile(fmt::format("{}/{}", folder, name), kMiB));
    const Parser* parser = ParserOf(family(), input);
    ASSERT_NE(parser, nullptr) << name;
    EXPECT_NO_THROW(parser->check(input.substr(1))) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(All, FuzzerTest, ::testing::Values("text", "wire", "stored", "qfs"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace stripeline::fuzz
