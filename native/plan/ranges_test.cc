#include "plan/ranges.h"

#include "base/testing/support.h"
#include "plan/testing/reference.h"

namespace stripeline {
namespace {

Ranges RandomRanges(std::mt19937& random) {
  Ranges ranges;
  for (uint64_t left = random() % 5, end = 0; left > 0; --left) {
    Extent extent{
        .offset = end + random() % 4, .bytes = 1 + random() % 5, .count = 1 + random() % 4};
    extent.stride = extent.count == 1 ? random() % 9 : extent.bytes + random() % 4;
    end = extent.offset + (extent.count - 1) * extent.stride + extent.bytes;
    ranges.push_back(extent);
  }
  return ranges;
}

TEST(Ranges, MeasuresAndCursorMatchAListOfOffsets) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const Ranges ranges = RandomRanges(random);
    ASSERT_TRUE(IsOk(ValidateRanges(ranges)));
    std::vector<uint64_t> offsets;
    reference::ForEachOffset(ranges, [&](uint64_t offset) { offsets.push_back(offset); });
    ASSERT_EQ(TotalBytes(ranges), offsets.size());
    ASSERT_EQ(EndOffset(ranges), offsets.empty() ? 0 : offsets.back() + 1);
    for (uint64_t at = 0; at < EndOffset(ranges) + 20; ++at) {
      ASSERT_EQ(BytesBefore(ranges, at),
                std::lower_bound(offsets.begin(), offsets.end(), at) - offsets.begin());
    }
    std::vector<uint64_t> walked;
    for (RangeCursor cursor(ranges); !cursor.done();) {
      const uint64_t bytes = random() % (cursor.run_bytes() + 1);
      for (uint64_t i = 0; i < bytes; ++i) walked.push_back(cursor.offset() + i);
      cursor.Advance(bytes);
    }
    ASSERT_EQ(walked, offsets);
  }
}

TEST(Ranges, RefusesEmptyOverlappingAndOverflowingRuns) {
  const std::vector<std::pair<Ranges, std::string>> cases = {
      {{{0, 0}}, "empty"},         {{{0, 1, 1, 0}}, "empty"},
      {{{0, 4, 3, 2}}, "overlap"}, {{{0, 2, 10, 2}, {5, 1}}, "starts before"},
      {{{kMaxOffset, 1}}, "2^62"}, {{{UINT64_MAX, 2}}, "2^62"},
      {{{2, UINT64_MAX}}, "2^62"}, {{{0, 1, uint64_t{1} << 32, (uint64_t{1} << 32) + 1}}, "2^62"},
  };
  for (const auto& [ranges, words] : cases) {
    EXPECT_TRUE(FailsWith(ValidateRanges(ranges), ErrorCode::kInvalidArgument, words));
  }
  EXPECT_TRUE(IsOk(ValidateRanges(Span(kMaxOffset - 1, 1))));
  EXPECT_TRUE(Span(5, 0).empty());
}

}  // namespace
}  // namespace stripeline
