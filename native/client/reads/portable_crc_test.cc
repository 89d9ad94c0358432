#include "client/reads/portable_crc.h"

#include <gtest/gtest.h>

#include <random>

#include "base/crc.h"

namespace stripeline::client {
namespace {

TEST(PortableCrcTest, EqualsIsaLAtEveryLengthAndAlignment) {
  std::mt19937 random(1);
  std::vector<uint8_t> bytes(100);
  for (uint8_t& byte : bytes) byte = random();
  for (size_t start = 0; start < 9; ++start) {
    for (size_t length = 0; start + length <= bytes.size(); ++length) {
      const ByteView part = ByteView(bytes).subspan(start, length);
      const uint32_t earlier = random();
      ASSERT_EQ(PortableCrc32c(part, earlier), Crc32c(part, earlier));
      ASSERT_EQ(Crc32cByTables(part, earlier), Crc32c(part, earlier));
    }
  }
}

}  // namespace
}  // namespace stripeline::client
