#include <iostream>

#include "it-tests/probe/baseline/baseline_node.h"
#include "it-tests/probe/commands.h"
#include "volume/system/system_host.h"
#include "wire/control_channel.h"
#include "wire/peer.pb.h"

namespace stripeline::probe {
namespace {

Status Greet(Socket socket, volume::SystemHost& system) {
  ControlChannel channel(std::move(socket));
  wire::DriverMessage first;
  const TimePoint deadline = Clock::now() + std::chrono::seconds(5);
  while (Clock::now() < deadline) {
    SL_ASSIGN(const bool received, channel.Receive(first));
    if (received) {
      system.Accept(std::move(channel).TakeSocket(), first.volume_link());
      break;
    }
    WaitSet waits(deadline);
    channel.Await(waits);
    waits.Wait();
  }
  return {};
}

}  // namespace

Status ServeBaseline(const BaselineOptions& options) {
  const std::map<std::string, Baseline> schemes = {{"replication", Baseline::kReplication},
                                                   {"in-place", Baseline::kInPlace},
                                                   {"parity-log", Baseline::kParityLog},
                                                   {"parix", Baseline::kParix}};
  volume::Members helpers(options.addresses.size());
  for (size_t i = 0; i < helpers.size(); ++i) {
    helpers[i].set_name(fmt::format("helper-{}", i));
    helpers[i].set_address(options.addresses[i]);
    helpers[i].set_rack(options.racks.at(i));
  }
  volume::Spec spec;
  spec.set_id(1);
  spec.set_name(options.scheme);
  spec.set_code(options.code);
  spec.set_bytes(options.bytes);
  spec.set_block_bytes(kMiB);
  spec.set_groups(helpers.size());
  spec.set_copies(3);
  spec.set_rack_failures(1);
  spec.set_budget_bytes(options.budget_bytes);
  SL_ASSIGN(volume::Geometry geometry, volume::Geometry::Of(spec));

  Metrics metrics;
  SL_ASSIGN(const Address metrics_address, Address::Parse(options.metrics_address));
  SL_TRY(metrics.Serve(metrics_address));
  SL_ASSIGN(const Address address, Address::Parse(options.addresses.at(options.node)));
  SL_ASSIGN(const Listener listener, Listener::Open(address));
  volume::SystemHost system({options.folder, helpers[options.node], {.log_bytes = kGiB}}, metrics);
  BaselineNode node(system.host(), schemes.at(options.scheme), std::move(geometry), helpers);
  Status status = system.Start(
      node.Start(), [&node](volume::Request request) { return node.Handle(std::move(request)); });
  if (status.ok()) std::cout << "the baseline is ready\n" << std::flush;
  while (status.ok()) {
    WaitSet waits(Clock::now() + std::chrono::seconds(1));
    waits.Readable(listener.fd());
    waits.Wait();
    Result<std::optional<Socket>> accepted = listener.Accept();
    if (!accepted.ok()) status = accepted.error();
    if (accepted.ok() && *accepted) std::ignore = Greet(**std::move(accepted), system);
  }
  system.Stop();
  return status;
}

}  // namespace stripeline::probe
