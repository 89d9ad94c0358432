#include "cli/qfs/strides.h"

#include <gmock/gmock.h>

#include "cli/qfs/location.h"

namespace stripeline::cli {
namespace {

// Two cells of two bytes, and a last stride of three bytes.
Stripe TinyStripe() { return *Stripe::Make(*Code::Parse("raid6-2-2"), 2, 11); }
Strides TinyStrides() { return {0x0102, 4, 6, 1, {1, 2, 3, 4, 5, 6, 7}}; }

TEST(Strides, EncodeAsQfsDealsThem) {
  using Chunk = std::vector<uint8_t>;
  EXPECT_TRUE(TinyStrides().Fit(TinyStripe()));
  EXPECT_EQ(TinyStrides().ChunkOffset(TinyStripe()), 2U);
  EXPECT_THAT(TinyStrides().Encode(TinyStripe()),
              testing::ElementsAre(Chunk{1, 2, 5, 6}, Chunk{3, 4, 7}, Chunk{1 ^ 3, 2 ^ 4, 5 ^ 7, 6},
                                   Chunk{1 ^ 6, 2 ^ 8, 5 ^ 14, 6}));
  EXPECT_EQ(TinyStrides().ChangedChunks(TinyStripe()), Indices({1, 2, 3}));
}

TEST(Strides, AreStoredInFormatOne) {
  const std::vector<uint8_t> stored = TinyStrides().Serialize();
  const std::vector<uint8_t> head = {1, 0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 0, 0, 0, 4,
                                     0, 0, 0, 0, 0, 0, 0, 6, 0, 0, 0, 0, 0, 0, 0, 1};
  ASSERT_EQ(stored.size(), head.size() + 7 + 4);
  EXPECT_TRUE(std::equal(head.begin(), head.end(), stored.begin()));
  EXPECT_EQ(Strides::Parse(stored)->Serialize(), stored);
}

TEST(Strides, DamagedOnesAreRefused) {
  const std::vector<uint8_t> stored = TinyStrides().Serialize();
  for (size_t at = 0; at < stored.size(); ++at) {
    std::vector<uint8_t> damaged = stored;
    damaged[at] ^= 4;
    EXPECT_FALSE(Strides::Parse(damaged).ok()) << at;
    EXPECT_FALSE(Strides::Parse(ByteView(stored).first(at)).ok()) << at;
  }
  for (uint64_t Strides::*field :
       {&Strides::offset, &Strides::changed_offset, &Strides::changed_bytes}) {
    Strides strides = TinyStrides();
    strides.*field += 8;
    EXPECT_FALSE(strides.Fit(TinyStripe()));
  }
}

TEST(QfsLocation, ReadsWhatPeopleType) {
  const auto read = [](const char* text) {
    const Result<QfsLocation> location = QfsLocation::Parse(text);
    return location.ok() ? location->ToString() : "refused";
  };
  EXPECT_EQ(read("QFS://meta"), "qfs://meta:20000/");
  EXPECT_EQ(read("qfs://[::1]//a/./b/../c%20d/"), "qfs://[::1]:20000/a/c%20d");
  EXPECT_EQ(read("qfs://meta:7/../a"), "qfs://meta:7/a");
  for (const char* text : {"qfs:///a", "qfs://", "/a", "qfs://meta:x/a"})
    EXPECT_EQ(read(text), "refused");
}

}  // namespace
}  // namespace stripeline::cli
