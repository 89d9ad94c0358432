#include "coordinator/links/prober.h"

#include <cmath>

#include "base/version.h"
#include "wire/control_channel.h"
#include "wire/links.pb.h"
#include "wire/peer.pb.h"

namespace stripeline::coordinator {
namespace {

constexpr Millis kPatience{4000};

Result<ControlChannel> Order(const Path& stream, const TlsPtr& tls) {
  SL_ASSIGN(const Address sender, Address::Parse(stream.first));
  SL_ASSIGN(Socket socket, Socket::Dial(sender, tls));
  wire::LinkProbe probe;
  probe.set_protocol_version(kProtocolVersion);
  probe.set_send_to(stream.second);
  wire::DriverMessage message;
  message.set_link_probe(probe.SerializeAsString());
  ControlChannel channel(std::move(socket));
  SL_TRY(channel.Send(message));
  return channel;
}

// Returns whether the result has come.
Result<bool> Collect(ControlChannel& channel, Sample& total) {
  SL_TRY(channel.Flush());
  wire::ProbeResult result;
  SL_ASSIGN(const bool arrived, channel.Receive(result));
  if (!arrived) return false;
  if (!result.failure().empty() || !std::isfinite(result.rate()) || result.rate() <= 0) {
    return MakeError(ErrorCode::kUnavailable, "{}: {:.200}", channel.socket().peer(),
                     result.failure());
  }
  total.rate += result.rate();
  total.saturated = total.saturated && result.saturated();
  return true;
}

}  // namespace

Result<Sample> RunProbe(const std::vector<Path>& streams, const TlsPtr& tls) {
  const TimePoint deadline = Clock::now() + kPatience;
  std::vector<ControlChannel> waiting;
  for (const Path& stream : streams) {
    SL_ASSIGN(ControlChannel channel, Order(stream, tls));
    waiting.push_back(std::move(channel));
  }
  Sample total{.saturated = true, .probed = true, .time = Clock::now()};
  while (!waiting.empty()) {
    if (Clock::now() >= deadline) {
      return MakeError(ErrorCode::kTimedOut, "{} does not answer", waiting.front().socket().peer());
    }
    WaitSet waits(deadline);
    for (const ControlChannel& channel : waiting) channel.Await(waits);
    waits.Wait();
    for (auto channel = waiting.begin(); channel != waiting.end();) {
      SL_ASSIGN(const bool arrived, Collect(*channel, total));
      channel = arrived ? waiting.erase(channel) : channel + 1;
    }
  }
  return total;
}

}  // namespace stripeline::coordinator
