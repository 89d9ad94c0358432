#include "base/address.h"

#include "base/testing/support.h"

namespace stripeline {
namespace {

TEST(AddressTest, PrintsWhatItParsed) {
  for (const char* text :
       {"dn-1.example.com:9890", "10.0.0.1:0", "[::1]:65535", "[fe80::1%eth0]:1"}) {
    const Result<Address> address = Address::Parse(text);
    ASSERT_TRUE(IsOk(address));
    EXPECT_EQ(address->ToString(), text);
  }
  EXPECT_EQ(Address::Parse("[::1]:80")->host, "::1");
  EXPECT_EQ(Address::Parse(" LocalHost:80 ")->ToString(), "localhost:80");
}

TEST(AddressTest, SaysWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "no port"},
      {"host", "no port"},
      {"[::1]", "no port"},
      {"host:", "up to 65535"},
      {"host:65536", "up to 65535"},
      {"host:-1", "up to 65535"},
      {"::1:80", "brackets"},
      {"http://host:80", "scheme"},
      {":80", "name or an IP"},
      {"a b:80", "name or an IP"},
      {"127.1:80", "name or an IP"},
      {"[host]:80", "name or an IP"},
      {std::string(254, 'a') + ":80", "name or an IP"}};
  for (const auto& [text, words] : cases) {
    EXPECT_TRUE(FailsWith(Address::Parse(text), ErrorCode::kInvalidArgument, words)) << text;
  }
}

TEST(AddressTest, KnowsLoopbackAndWildcardHosts) {
  for (const char* host : {"localhost", "127.0.0.1", "127.9.9.9", "::1", "::ffff:127.0.0.1"}) {
    EXPECT_TRUE((Address{host, 1}.IsLoopback())) << host;
    EXPECT_FALSE((Address{host, 1}.IsWildcard())) << host;
  }
  for (const char* host : {"0.0.0.0", "::", "128.0.0.1", "127.0.0.1.example.com"}) {
    EXPECT_FALSE((Address{host, 1}.IsLoopback())) << host;
  }
  EXPECT_TRUE((Address{"0.0.0.0", 1}.IsWildcard()));
  EXPECT_TRUE((Address{"::", 1}.IsWildcard()));
  EXPECT_FALSE((Address{"host", 1}.IsWildcard()));
}

}  // namespace
}  // namespace stripeline
