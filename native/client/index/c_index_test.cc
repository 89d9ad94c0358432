#include <array>
#include <memory>
#include <random>
#include <span>

#include "base/testing/support.h"
#include "client/stripeline.h"

namespace stripeline {
namespace {

using Index = std::unique_ptr<stripeline_index, decltype(&stripeline_index_close)>;
using Places = std::vector<uint64_t>;  // By byte. 0 where nothing is written.

Index OpenIndex() {
  stripeline_index* index = nullptr;
  EXPECT_EQ(stripeline_index_open(&index), STRIPELINE_OK);
  return {index, stripeline_index_close};
}

Places Find(const Index& index, uint64_t begin, uint64_t end) {
  Places found(end - begin);
  std::array<stripeline_piece, 3> pieces{};
  size_t count = pieces.size();
  for (uint64_t at = begin; count == pieces.size();) {
    EXPECT_EQ(stripeline_index_find(index.get(), at, end - at, pieces.data(), &count),
              STRIPELINE_OK);
    for (const stripeline_piece& piece : std::span(pieces).first(count)) {
      for (uint64_t i = 0; i < piece.bytes; ++i)
        found.at(piece.offset + i - begin) = piece.place + i;
      at = piece.offset + piece.bytes;
    }
  }
  return found;
}

TEST(IndexApiTest, FindsTheLatestPlaceOfEveryByte) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const Index index = OpenIndex();
  Places model(1000);
  for (uint64_t number = 0, place = 1; number < 300; ++number) {
    const stripeline_piece write{random() % 950, random() % 50, place};
    ASSERT_EQ(stripeline_index_put(index.get(), &write), STRIPELINE_OK);
    for (uint64_t i = 0; i < write.bytes; ++i) model[write.offset + i] = place++;
    const auto begin = static_cast<int>(random() % 500);
    const auto end = begin + static_cast<int>(random() % 500);
    ASSERT_EQ(Find(index, begin, end), Places(model.begin() + begin, model.begin() + end));
  }
}

TEST(IndexApiTest, RefusesARangeThatWouldWrap) {
  const stripeline_piece write{UINT64_MAX, 2, 0};
  EXPECT_EQ(stripeline_index_put(OpenIndex().get(), &write), STRIPELINE_INVALID_ARGUMENT);
  EXPECT_STREQ(stripeline_last_error(), "a range must end by 2^62");
}

}  // namespace
}  // namespace stripeline
