#include "helper/volumes/volume_service.h"

#include "base/crash_point.h"
#include "base/log.h"
#include "base/version.h"
#include "helper/helper_settings.h"
#include "rpc/coordinator_channel.h"
#include "volume/node/node.h"
#include "volume/system/system_host.h"
#include "wire/convert.h"

namespace stripeline {
namespace {

// No pool of the plain store starts with a dot.
constexpr std::string_view kFolder = "/.volumes";
constexpr Millis kRosterPatience{1000};

std::vector<volume::Member> LiveHelpers(const rpc::CoordinatorChannel& coordinator) {
  wire::StatusRequest request;
  request.set_protocol_version(kProtocolVersion);
  const Result<wire::StatusReply> status =
      coordinator.Call(request, {kRosterPatience, /*awaits_connection=*/true});
  std::vector<volume::Member> helpers;
  if (!status.ok()) return helpers;
  for (const wire::HelperStatus& each : status->helpers()) {
    if (!each.alive()) continue;
    volume::Member& helper = helpers.emplace_back();
    helper.set_name(each.helper().name());
    helper.set_rack(each.helper().rack());
    helper.set_address(each.helper().address());
  }
  return helpers;
}

Result<std::function<void(volume::Event)>> CrashAtEvent() {
  SL_ASSIGN(CrashPoint point, CrashPoint::FromEnvironment(volume::kEventNames));
  return std::function([point](volume::Event event) mutable {
    point.After(volume::kEventNames[static_cast<size_t>(event)]);
  });
}

}  // namespace

struct VolumeService::Engine {
  Engine(volume::SystemHost::Setup setup, Metrics& metrics)
      : system(std::move(setup), metrics), node(system.host()) {}
  ~Engine() { system.Stop(); }

  volume::SystemHost system;
  volume::Node node;
};

VolumeService::VolumeService(Result<std::unique_ptr<Engine>> engine) : engine_(std::move(engine)) {}

VolumeService::~VolumeService() {
  // A thread that is stuck on a hung disk keeps the engine until the process ends.
  if (engine_.ok() && !(*engine_)->system.Stop()) std::ignore = engine_->release();
}

Result<std::unique_ptr<VolumeService>> VolumeService::Start(const HelperSettings& settings,
                                                            const Address& address,
                                                            const Directory& directory,
                                                            Metrics& metrics) {
  const auto with = [](Result<std::unique_ptr<Engine>> engine) {
    return std::unique_ptr<VolumeService>(new VolumeService(std::move(engine)));
  };
  if (settings.plain_dir.empty()) {
    return with(
        Error{ErrorCode::kUnavailable, "it has no plain store; set plain_dir in its settings"});
  }
  volume::SystemHost::Setup setup{.folder = settings.plain_dir + std::string(kFolder),
                                  .settings = settings.volumes,
                                  .tls = settings.tls};
  setup.self.set_name(settings.name);
  setup.self.set_rack(settings.rack);
  setup.self.set_address(address.ToString());
  SL_ASSIGN(setup.on_event, CrashAtEvent());
  setup.directory.address_of = [&directory](const std::string& name) {
    return directory.AddressOf(name);
  };
  // The channel is its own, and connects at its first use. A call on the heartbeats' channel could
  // find a new coordinator before they do, and the deposed one would then get no farewell.
  if (!settings.coordinators.empty()) {
    setup.directory.live_helpers =
        [coordinator = std::make_shared<rpc::CoordinatorChannel>(rpc::CoordinatorAddress{
             settings.coordinators, settings.tls})] { return LiveHelpers(*coordinator); };
  }
  auto engine = std::make_unique<Engine>(std::move(setup), metrics);
  volume::Node& node = engine->node;
  const Status started = engine->system.Start(
      node.Start(), [&node](volume::Request request) { return node.Handle(std::move(request)); });
  if (started.ok()) return with(std::move(engine));
  // The helper's other work does not depend on volumes.
  Log(LogLevel::kError, "cannot serve volumes: {}", started.error().message);
  return with(Error{ErrorCode::kUnavailable, started.error().message});
}

uint64_t VolumeService::log_bytes() const {
  return engine_.ok() ? (*engine_)->system.log_bytes() : 0;
}

Status VolumeService::Handle(ControlChannel channel, std::string greeting) {
  Status allowed = channel.socket().CheckRole(Role::kReadOnly);
  if (allowed.ok() && engine_.ok()) {
    (*engine_)->system.Accept(std::move(channel).TakeSocket(), std::move(greeting));
    return {};
  }
  wire::volume::Greeting refusal;
  *refusal.mutable_error() = Encode(allowed.ok() ? engine_.error() : allowed.error());
  std::ignore = channel.Send(refusal);
  return allowed;
}

}  // namespace stripeline
