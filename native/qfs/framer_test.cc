#include "qfs/framer.h"

#include "base/testing/support.h"
#include "qfs/striping.h"

namespace stripeline::qfs {
namespace {

// As a metaserver sent it.
constexpr std::string_view kRecovery =
    "REPLICATE 2835159448\r\nc:573919045c717b8\r\nP:7\r\nH:1001f\r\nTL:f\r\nTH:f\r\nV:0\r\n"
    "O:4000000\r\nST:2\r\nSN:6\r\nSR:3\r\nSS:10000\r\nMP:6aa4\r\nVT:1\r\nS:7004d2\r\n\r\n";
constexpr std::string_view kWithBody =
    "HELLO \r\nCseq: 7\r\nContent-length: 10\r\n\r\n\1\r\n\r\nOK\r\n\2";
constexpr std::string_view kShortWithBody = "OK\r\nc:a\r\ns:-71\r\nl:a\r\n\r\n0123456789";

struct Framed {
  std::string passed;
  std::vector<Message> heads;
  bool gave_up = false;
};

Framed Frame(const std::string& stream, size_t step) {
  Framer framer;
  Framed framed;
  for (size_t at = 0; at < stream.size(); at += step) {
    ByteView input = AsBytes(std::string_view(stream).substr(at, step));
    while (auto piece = framer.Next(input)) {
      framed.passed.append(piece->bytes.begin(), piece->bytes.end());
      if (piece->head) framed.heads.push_back(*piece->head);
    }
  }
  framed.gave_up = framer.has_given_up();
  return framed;
}

TEST(Framer, FindsTheHeadsOfBothFormatsHoweverTheyArrive) {
  const std::string stream = fmt::format("{}{}{}", kWithBody, kShortWithBody, kRecovery);
  for (size_t step = 1; step <= stream.size(); ++step) {
    const Framed framed = Frame(stream, step);
    ASSERT_EQ(framed.passed, stream);
    ASSERT_EQ(framed.heads.size(), 3);
    EXPECT_EQ(framed.heads[0].name(), "HELLO");
    EXPECT_EQ(framed.heads[1].Number(kStatus), -113);
    EXPECT_EQ(framed.heads[2].Number(kChunkId), 0x1001f);
  }
}

TEST(Framer, HandsOnWhatIsNoRpcWithoutWaitingForMore) {
  for (const std::string& stream :
       {std::string("\x16\3\1"), std::string(Framer::kMaxHeadBytes + 1, 'x'),
        std::string("OK\r\nContent-length: -1\r\n\r\n"),
        std::string("OK\r\nc:1\r\nl:10000000000000000\r\n\r\n")}) {
    const Framed framed = Frame(stream + std::string(kRecovery), 1000);
    EXPECT_TRUE(framed.gave_up);
    EXPECT_TRUE(framed.heads.empty());
    EXPECT_EQ(framed.passed, stream + std::string(kRecovery));
  }
}

TEST(Framer, NeverLosesOrChangesAByteOfMutatedStreams) {
  std::mt19937_64 random(9);
  constexpr std::string_view kTelling = "\r\n: -0f9lc";
  int recoveries = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string stream = fmt::format("{}{}{}", kRecovery, kShortWithBody, kWithBody);
    for (uint64_t edits = random() % 6; edits > 0; --edits) {
      const char byte =
          random() % 8 == 0 ? static_cast<char>(random()) : kTelling[random() % kTelling.size()];
      stream.replace(random() % stream.size(), random() % 3, random() % 4 == 0 ? random() % 20 : 1,
                     byte);
    }
    stream += "\1";  // It ends any head.
    const Framed framed = Frame(stream, 1 + random() % 100);
    ASSERT_EQ(framed.passed, stream) << round;
    for (Message head : framed.heads) {
      const std::optional<Striping> striping = Striping::Of(head);
      const uint64_t file_bytes = head.Number({"File-size", "S"}).value_or(0);
      if (striping && striping->StripeOf(0, file_bytes).ok()) ++recoveries;
      head.Add({"Chunk-location", "SC"}, Address{"h", 1}).Sign();
      ASSERT_TRUE(Message::ReplyTo(head, -5).head().ends_with("\r\n\r\n"));
    }
  }
  EXPECT_GT(recoveries, 1000);
}

TEST(Message, SignsAsTheMetaserverDoes) {
  Message request{std::string(kRecovery)};
  request.Sign();
  EXPECT_EQ(request.head(), kRecovery);
  request.Add({"Chunk-location", "SC"}, Address{"127.0.0.1", 0x6aa7}).Sign();
  EXPECT_THAT(request.head(), testing::StartsWith("REPLICATE 3207142787\r\n"));
  EXPECT_EQ(Message::ReplyTo(request, -113).head(), "OK\r\nc:573919045c717b8\r\ns:-71\r\n\r\n");
}

}  // namespace
}  // namespace stripeline::qfs
