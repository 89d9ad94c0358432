#include "coordinator/serving/connection_gate.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <atomic>

#include "coordinator/testing/fixture.h"

namespace stripeline::coordinator {
namespace {

class ConnectionGateTest : public ::testing::Test {
 protected:
  void Open(const ConnectionGate::Limits& limits) {
    gate_ = *ConnectionGate::Open({"127.0.0.1", 0}, /*tls=*/false, limits, metrics_);
    ASSERT_TRUE(IsOk(gate_->Start([this](int descriptor) {
      taken_.emplace_back(descriptor);
      ++handed_over_;
    })));
  }

  Socket Dial() const { return *Socket::Dial({"127.0.0.1", gate_->port()}); }

  Socket DialAndSpeak() {
    const int before = handed_over_;
    Socket socket = Dial();
    EXPECT_TRUE(Eventually([&] { return *socket.Write(AsBytes("P")) == 1; }));
    EXPECT_TRUE(Eventually([&] { return handed_over_ > before; }));
    return socket;
  }

  Socket DialAsKnown() {
    Socket socket = DialAndSpeak();
    sockaddr_in own{};
    socklen_t length = sizeof(own);
    EXPECT_EQ(::getsockname(socket.fd(), reinterpret_cast<sockaddr*>(&own), &length), 0);
    gate_->Vouch({"127.0.0.1", ntohs(own.sin_port)});
    return socket;
  }

  double Dropped(const char* cause) const {
    return metrics_.Value("stripeline_coordinator_connections_dropped_total", {{"cause", cause}});
  }

  Metrics metrics_;
  std::vector<Fd> taken_;
  std::atomic<int> handed_over_ = 0;
  std::unique_ptr<ConnectionGate> gate_;
};

TEST_F(ConnectionGateTest, AFloodPushesOutOnlyOlderStrangers) {
  Open({.strangers = 4, .known = 4, .stranger_patience = std::chrono::hours(1)});
  const Socket helper = DialAsKnown();
  std::vector<Socket> flood;
  flood.reserve(20);
  for (int i = 0; i < 20; ++i) flood.push_back(i % 2 == 0 ? DialAndSpeak() : Dial());
  const Socket latecomer = DialAsKnown();
  EXPECT_EQ(Dropped("crowded"), 17);
  EXPECT_TRUE(Eventually([&] { return !flood[0].IsQuiet() && !flood[1].IsQuiet(); }));
  EXPECT_TRUE(helper.IsQuiet());
  EXPECT_TRUE(latecomer.IsQuiet());
}

TEST_F(ConnectionGateTest, StrangersHaveLittleTime) {
  Open({.strangers = 4, .known = 4, .stranger_patience = Millis(50)});
  const Socket silent = Dial();
  EXPECT_TRUE(Eventually([&] { return Dropped("silent") == 1 && !silent.IsQuiet(); }));
}

TEST_F(ConnectionGateTest, TheNewestKnownConnectionGivesWayUntilAnotherEnds) {
  Open({.strangers = 4, .known = 1, .stranger_patience = std::chrono::hours(1)});
  std::optional<Socket> first = DialAsKnown();
  const Socket second = DialAsKnown();
  EXPECT_TRUE(Eventually([&] { return !second.IsQuiet(); }));
  EXPECT_TRUE(first->IsQuiet());
  const auto known = [&] {
    return metrics_.Value("stripeline_coordinator_connections", {{"state", "known"}});
  };
  EXPECT_TRUE(Eventually([&] { return known() == 1; }));
  first.reset();
  EXPECT_TRUE(Eventually([&] { return known() == 0; }));
}

}  // namespace
}  // namespace stripeline::coordinator
