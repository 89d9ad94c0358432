#include "base/crc.h"

#include "base/testing/support.h"

namespace stripeline {
namespace {

uint32_t BitByBit(ByteView bytes, uint32_t reflected_polynomial) {
  uint32_t crc = ~0U;
  for (const uint8_t byte : bytes) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * reflected_polynomial);
  }
  return ~crc;
}

TEST(CrcTest, GivesTheStandardCheckValues) {
  EXPECT_EQ(Crc32(AsBytes("123456789")), 0xcbf43926);
  EXPECT_EQ(Crc32c(AsBytes("123456789")), 0xe3069283);
  EXPECT_EQ(Crc32({}), 0U);
  EXPECT_EQ(Crc32c({}), 0U);
}

TEST(CrcTest, MatchesTheDefinitionAtAnyLengthAlignmentAndSplit) {
  const std::vector<uint8_t> buffer = RandomBytes(1200, 1);
  for (size_t length = 0; length < 1100; ++length) {
    const ByteView bytes = ByteView(buffer).subspan(length % 17, length);
    const ByteView head = bytes.first(length / 3);
    const ByteView tail = bytes.subspan(length / 3);
    ASSERT_EQ(Crc32(tail, Crc32(head)), BitByBit(bytes, 0xedb88320)) << length;
    ASSERT_EQ(Crc32c(tail, Crc32c(head)), BitByBit(bytes, 0x82f63b78)) << length;
  }
}

}  // namespace
}  // namespace stripeline
