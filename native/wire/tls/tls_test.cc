#include <sys/socket.h>

#include <regex>
#include <thread>

#include "wire/frame_reader.h"
#include "wire/testing/test_authority.h"

namespace stripeline {
namespace {

constexpr std::chrono::seconds kPatience(30);
using Kind = TlsDemand::Kind;

template <typename Condition>
bool HoldsSoon(Condition condition) {
  const TimePoint deadline = Clock::now() + kPatience;
  while (!condition() && Clock::now() < deadline) std::this_thread::sleep_for(Millis(1));
  return Clock::now() < deadline;
}

// Both ends of a connection, and how each fared with the client's first byte.
struct Pair {
  Pair(const TlsPtr& dialler, const TlsPtr& acceptor, Kind accepting = Kind::kCertified,
       const TlsDemand& dialling = {})
      : client(*Socket::Dial({"127.0.0.1", listener.port()}, dialler, dialling)) {
    EXPECT_TRUE(HoldsSoon([&] { return (server = *listener.Accept()).has_value(); }));
    EXPECT_TRUE(IsOk(accepted().StartTls(acceptor, {accepting})));
    bool sent = false;
    EXPECT_TRUE(HoldsSoon([&] {
      uint8_t byte = 0;
      const Result<size_t> moved = sent ? client.Read({&byte, 1}) : client.Write(AsBytes("hello"));
      if (!moved.ok()) client_outcome = moved.error();
      sent = sent || (moved.ok() && *moved > 0);
      if (!server) return !client_outcome.ok();
      const Result<size_t> heard = server->Read({&byte, 1});
      if (heard.ok()) return *heard > 0 || !client_outcome.ok();
      server_outcome = heard.error();
      server.reset();
      return false;
    }));
  }

  Socket& accepted() { return server.value(); }  // NOLINT(bugprone-unchecked-optional-access)

  const Listener listener = *Listener::Open({"127.0.0.1", 0});
  Socket client;
  std::optional<Socket> server;
  Status client_outcome;
  Status server_outcome;
};

class TlsTest : public ::testing::Test {
 protected:
  const TestAuthority authority_;
  const TlsFiles files_ = authority_.Issue("h", {Role::kHelper});
  const TlsPtr helper_ = *Tls::Load(files_);
};

TEST_F(TlsTest, CarriesAnyPiecesWhileWaitingOnlyAsTold) {
  Pair pair(helper_, helper_);
  const int narrow = 8 * kKiB;
  ::setsockopt(pair.client.fd(), SOL_SOCKET, SO_SNDBUF, &narrow, sizeof narrow);
  const std::vector<uint8_t> bytes = RandomBytes(3 * kMiB, 1);
  const TimePoint deadline = Clock::now() + kPatience;
  std::thread writer([&] {
    std::mt19937 random(2);
    for (size_t sent = 0, offered = 0; sent < bytes.size() && Clock::now() < deadline;) {
      offered = std::min(bytes.size(), std::max(offered, sent + 1 + random() % 200'000));
      WaitSet waits(deadline);
      pair.client.AwaitWrite(waits);
      waits.Wait();
      sent += *pair.client.Write(ByteView(bytes).subspan(sent, offered - sent));
    }
  });
  std::mt19937 random(3);
  std::vector<uint8_t> received(4 + bytes.size());
  for (size_t got = 0; got < received.size() && Clock::now() < deadline;) {
    WaitSet waits(deadline);
    pair.accepted().AwaitRead(waits);
    waits.Wait();
    const size_t room = std::min<size_t>(received.size() - got, 1 + random() % 40'000);
    got += *pair.accepted().Read(MutableByteView(received).subspan(got, room));
  }
  writer.join();
  EXPECT_LT(Clock::now(), deadline);
  EXPECT_TRUE(std::ranges::equal(ByteView(received).subspan(4), bytes));
  EXPECT_TRUE(pair.client.IsQuiet() && pair.accepted().IsQuiet());
}

TEST_F(TlsTest, BothSidesLearnWhyACertificateIsRefused) {
  const TestAuthority other;
  TlsFiles foreign = other.Issue("f", {Role::kHelper});
  foreign.ca = authority_.ca();
  const TlsPtr expired = *Tls::Load(authority_.Issue("e", {Role::kHelper}, -std::chrono::days(1)));
  for (const auto& [tls, code] : {std::pair{*Tls::Load(foreign), ErrorCode::kCertificateUnknown},
                                  {expired, ErrorCode::kCertificateExpired}}) {
    for (const Kind kind : {Kind::kCertified, Kind::kAnyoneOrNobody}) {
      const Pair shown_by_client(tls, helper_, kind);
      EXPECT_TRUE(FailsWith(shown_by_client.client_outcome, code));
      EXPECT_TRUE(FailsWith(shown_by_client.server_outcome, code));
    }
    EXPECT_TRUE(FailsWith(Pair(helper_, tls).client_outcome, code));
  }
  const Pair anonymous(authority_.Anonymous(), helper_);
  EXPECT_TRUE(FailsWith(anonymous.client_outcome, ErrorCode::kCertificateMissing));
  EXPECT_TRUE(FailsWith(anonymous.server_outcome, ErrorCode::kCertificateMissing));
  EXPECT_TRUE(
      FailsWith(Pair(helper_, authority_.As(Role::kAdmin)).client_outcome, ErrorCode::kWrongRole));
  EXPECT_TRUE(FailsWith(Pair(nullptr, helper_).server_outcome, ErrorCode::kCertificateMissing,
                        "does not use TLS"));
}

TEST_F(TlsTest, AnotherProductMustBearTheNameDialled) {
  const TlsPtr roleless = *Tls::Load(authority_.Issue("redis", {}));
  EXPECT_TRUE(IsOk(
      Pair(helper_, roleless, Kind::kCertified, {Kind::kNamedServer, "127.0.0.1"}).client_outcome));
  for (const char* host : {"127.0.0.2", "redis.test"}) {
    EXPECT_TRUE(FailsWith(
        Pair(helper_, roleless, Kind::kCertified, {Kind::kNamedServer, host}).client_outcome,
        ErrorCode::kCertificateUnknown, "does not name"));
  }
}

TEST_F(TlsTest, RolesAllowOnlyTheirOwnWorkAndReading) {
  for (const Role held : kRoles) {
    Pair pair(authority_.As(held), helper_);
    for (const Role needed : kRoles) {
      EXPECT_EQ(pair.accepted().CheckRole(needed).ok(),
                needed == held || needed == Role::kReadOnly);
    }
  }
  EXPECT_TRUE(FailsWith(
      Pair(*Tls::Load(authority_.Issue("web", {})), helper_).accepted().CheckRole(Role::kReadOnly),
      ErrorCode::kWrongRole));
  EXPECT_TRUE(FailsWith(Pair(authority_.Anonymous(), helper_, Kind::kAnyoneOrNobody)
                            .accepted()
                            .CheckRole(Role::kReadOnly),
                        ErrorCode::kCertificateMissing));
}

TEST_F(TlsTest, AnOpenConnectionLosesItsRightsWithItsCa) {
  Pair pair(authority_.As(Role::kAdmin), helper_);
  EXPECT_TRUE(IsOk(pair.accepted().CheckRole(Role::kAdmin)));
  ASSERT_TRUE(IsOk(ReplaceFile(files_.ca, *ReadWholeFile(TestAuthority().ca(), kMiB))));
  EXPECT_TRUE(HoldsSoon([&] { return pair.client.IsOutdated() && pair.accepted().IsOutdated(); }));
  EXPECT_TRUE(FailsWith(pair.accepted().CheckRole(Role::kAdmin), ErrorCode::kCertificateUnknown));
}

TEST_F(TlsTest, HalfReplacedFilesAreNotTaken) {
  std::vector<Status> changes;
  const TlsPtr tls =
      *Tls::Load(files_, {.on_change = [&](const Status& it) { changes.push_back(it); }});
  const auto first = tls->Current();
  const TlsFiles next = authority_.Issue("next", {Role::kHelper});
  std::filesystem::rename(next.certificate, files_.certificate);
  ASSERT_TRUE(HoldsSoon([&] { return tls->Current() == first && !changes.empty(); }));
  EXPECT_TRUE(FailsWith(changes[0], ErrorCode::kInvalidArgument, "not the key"));
  std::filesystem::rename(next.key, files_.key);
  ASSERT_TRUE(HoldsSoon([&] { return tls->Current() != first; }));
  EXPECT_EQ(changes.size(), 2);
  EXPECT_EQ(Pair(tls, tls).accepted().principal().value_or(Principal()).name, "next");
}

TEST_F(TlsTest, ReadsFilesAsPeopleSaveThemOrNamesTheCause) {
  const std::string pem = *ReadWholeFile(files_.certificate, kMiB);
  const std::string key = *ReadWholeFile(files_.key, kMiB);
  const auto load = [&](const std::string& text) {
    EXPECT_TRUE(IsOk(ReplaceFile(files_.certificate, text)));
    return Tls::Load(files_);
  };
  EXPECT_TRUE(IsOk(load("\xef\xbb\xbf" + std::regex_replace(pem, std::regex("\n"), "\r\n"))));
  EXPECT_TRUE(IsOk(load("Bag Attributes\n\n" + key + pem)));
  EXPECT_TRUE(FailsWith(load("\x30\x82\x01"), ErrorCode::kInvalidArgument, "not in PEM form"));
  EXPECT_TRUE(FailsWith(load(key), ErrorCode::kInvalidArgument, "holds no certificate"));
  EXPECT_TRUE(
      FailsWith(load(pem.substr(0, pem.size() / 2)), ErrorCode::kInvalidArgument, "damaged"));
}

}  // namespace
}  // namespace stripeline
