#include "coordinator/coordinator.h"

#include "base/log.h"
#include "base/version.h"
#include "coordinator/page/status_page.h"
#include "wire/tls/daemon_tls.h"

namespace stripeline::coordinator {
namespace {

constexpr Millis kHousekeepingPause(250);
// How long to wait for the stored state before serving without it.
constexpr Millis kPrivateRedisPatience(10'000);
constexpr Millis kExternalRedisPatience(3000);

}  // namespace

Result<std::unique_ptr<Coordinator>> Coordinator::Start(const Settings& settings) {
  std::unique_ptr<Coordinator> coordinator(new Coordinator(settings));
  Coordinator& self = *coordinator;
  if (settings.metrics_listen) {
    SL_TRY(self.metrics_.Serve(*settings.metrics_listen));
    Log(LogLevel::kInfo, "metrics are at http://{}/metrics", settings.metrics_listen->ToString());
  }
  SL_TRY(self.StartStorage(settings));
  self.housekeeping_.emplace(kHousekeepingPause, [&self] { self.KeepHouse(); });
  SL_ASSIGN(self.server_,
            RpcServer::Start(settings.listen, settings.tls, self.Handlers(), self.metrics_));
  Log(LogLevel::kInfo, "listening on {}", self.address().ToString());
  if (settings.page_listen) self.StartPage(*settings.page_listen, settings.tls);
  return coordinator;
}

Coordinator::Coordinator(const Settings& settings)
    : name_(fmt::format("{} ({})", HostName(), settings.listen.ToString())),
      tls_(settings.tls),
      seat_([this, settings] { return std::make_shared<Office>(settings, metrics_); }) {}

Status Coordinator::StartStorage(const Settings& settings) {
  if (!settings.redis) {
    SL_ASSIGN(private_redis_,
              PrivateRedis::Start(settings.redis_server, settings.state_dir, metrics_));
  }
  // Nobody else can have a private Redis, whatever the host was called before.
  write_behind_ =
      std::make_unique<WriteBehind>(settings.redis ? *settings.redis : private_redis_->endpoint(),
                                    settings.redis ? name_ : "its owner", seat_, metrics_);
  return write_behind_->AwaitFirstContact(settings.redis ? kExternalRedisPatience
                                                         : kPrivateRedisPatience);
}

// Repairs matter more than the page, so a port that is taken does not stop them.
void Coordinator::StartPage(const Address& address, const TlsPtr& tls) {
  Result<std::unique_ptr<PageServer>> page = PageServer::Start(address, tls, [this](bool follows) {
    wire::StatusRequest request;
    request.set_with_links(true);
    request.set_with_recovery(true);
    return StatusPage(Describe(request), follows);
  });
  if (!page.ok()) {
    Log(LogLevel::kError, "there is no status page: {}; change page_listen", page.error().message);
    return;
  }
  page_ = *std::move(page);
  Log(LogLevel::kInfo, "the status page is at {}", page_->url());
}

RpcHandlers Coordinator::Handlers() {
  return {
      .heartbeat = [this](const auto& request) { return Hear(request); },
      .plan_repair = [this](const auto& request) -> Result<wire::PlanRepairReply> {
        SL_ASSIGN(const Seat::Tenure tenure, seat_.Active());
        return tenure.office->Plan(request);
      },
      .get_status = [this](const auto& request) { return Describe(request); },
      .resolve_group = [this](const auto& request) -> Result<wire::HeldGroup> {
        SL_ASSIGN(const Seat::Tenure tenure, seat_.Active());
        return tenure.office->cluster().ResolveGroup(request);
      },
      .change_controls = [this](const auto& request) -> Result<wire::ControlList> {
        SL_ASSIGN(const Seat::Tenure tenure, seat_.Active());
        return tenure.office->ChangeControls(request.change());
      },
  };
}

Result<wire::HeartbeatReply> Coordinator::Hear(const wire::HeartbeatRequest& heartbeat) {
  seat_.HearOf(heartbeat.term());
  SL_ASSIGN(const Seat::Tenure tenure, seat_.Active());
  SL_ASSIGN(wire::HeartbeatReply reply, tenure.office->Hear(heartbeat));
  reply.set_term(tenure.term);
  reply.set_lease_lapsed(Clock::now() > tenure.lease_end);
  return reply;
}

Result<wire::StatusReply> Coordinator::Describe(const wire::StatusRequest& request) const {
  SL_ASSIGN(const Seat::Tenure tenure, seat_.Active());
  wire::StatusReply reply = tenure.office->Describe(request);
  reply.set_redis_connected(write_behind_->connected());
  reply.set_version(std::string(ProductVersion()));
  reply.set_coordinator(name_);
  reply.set_certificate_expiry_unix_ms(CertificateExpiry(tls_));
  reply.set_lease_lapsed(Clock::now() > tenure.lease_end);
  return reply;
}

void Coordinator::KeepHouse() {
  const std::shared_ptr<Office> office = seat_.tenure().office;
  if (office) office->KeepHouse();
  cluster_metrics_.Publish(office ? std::optional(office->cluster().TakeCensus()) : std::nullopt,
                           write_behind_->connected(), CertificateExpiry(tls_));
}

}  // namespace stripeline::coordinator
