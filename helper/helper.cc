#include "helper/helper.h"

#include <malloc.h>

#include "base/log.h"
#include "base/random.h"
#include "base/version.h"
#include "helper/disk/queued_store.h"
#include "helper/engine/piece_buffer.h"
#include "plan/priority.h"
#include "store/plain_store.h"
#include "wire/convert.h"
#include "wire/tls/daemon_tls.h"

namespace stripeline {
namespace {

constexpr Metrics::Series kHeapBytes{"stripeline_heap_bytes",
                                     "Allocated memory, less the buffers kept for later plans"};

double HeapBytes() {
#if __GLIBC_PREREQ(2, 33)
  const auto heap = ::mallinfo2();
  const auto allocated = static_cast<double>(heap.uordblks + heap.hblkhd);
#else
  const auto heap = ::mallinfo();
  const double allocated =
      static_cast<uint32_t>(heap.uordblks) + static_cast<uint32_t>(heap.hblkhd);
#endif
  return std::max(0.0, allocated - static_cast<double>(PieceBuffer::IdleBytes()));
}

Address Advertised(const HelperSettings& settings, uint16_t bound_port) {
  return settings.advertise.value_or(Address{settings.listen.host, bound_port});
}

}  // namespace

struct Helper::Foundation {
  Fd state_lock;
  std::shared_ptr<Metrics> metrics = std::make_shared<Metrics>();
  std::unique_ptr<HeldLedger> ledger;
  std::unique_ptr<PeerServer> peer_server;
  std::unique_ptr<PeerServer> client_server;
};

Result<std::unique_ptr<Helper>> Helper::Start(HelperSettings settings, std::string_view faults) {
  Foundation foundation;
  Metrics& metrics = *foundation.metrics;
  SL_TRY(MakeDirectories(settings.state_dir));
  SL_ASSIGN(foundation.state_lock, LockFile(settings.state_dir + "/lock"));
  SL_ASSIGN(foundation.ledger, HeldLedger::Open(settings.state_dir + "/held-groups", metrics));
  SL_ASSIGN(foundation.peer_server,
            PeerServer::Listen(settings.listen,
                               PeerServer::Rules::ForPeers(settings.tls, settings.stall_timeout),
                               metrics));
  SL_ASSIGN(foundation.client_server,
            PeerServer::Listen(settings.client_listen,
                               PeerServer::Rules::ForClients(settings.tls, settings.stall_timeout),
                               metrics));

  std::unique_ptr<Helper> helper(new Helper(std::move(settings), std::move(foundation)));
  SL_TRY(helper->faults().Arm(faults));
  SL_TRY(helper->switchboard_.Load());
  SL_TRY(helper->OpenStores());
  SL_TRY(helper->StartServing());
  return helper;
}

Helper::Helper(HelperSettings settings, Foundation foundation)
    : settings_(std::move(settings)),
      state_lock_(std::move(foundation.state_lock)),
      metrics_(std::move(foundation.metrics)),
      ledger_(std::move(foundation.ledger)),
      peer_server_(std::move(foundation.peer_server)),
      client_server_(std::move(foundation.client_server)),
      identity_(settings_.name, Advertised(settings_, peer_server_->port())),
      tallies_(*metrics_),
      switchboard_(settings_.state_dir + "/controls", settings_.name,
                   settings_.bandwidth_bytes_per_second, *metrics_),
      coordinator_(settings_.coordinators, settings_.tls, *ledger_, switchboard_, *metrics_),
      controls_(settings_, identity_, switchboard_, coordinator_),
      volumes_(settings_.volume_streams),
      exchange_([this](Socket socket) { peer_server_->Park(std::move(socket)); }),
      pool_(settings_.tls),
      engine_{stores_,
              volumes_,
              DiskPatience::For(settings_.stall_timeout),
              exchange_,
              pool_,
              switchboard_.send_cap(),
              switchboard_.receive_cap(),
              std::make_shared<FaultPoints>(metrics_)},
      slots_(settings_.slots, *metrics_, "plan"),
      session_host_{engine_,
                    slots_,
                    *metrics_,
                    [this](const std::string& node) { return identity_.AnswersTo(node); },
                    settings_.stall_timeout,
                    switchboard_.off(),
                    FreshRandom()},
      participants_(session_host_, *peer_server_),
      probes_(session_host_),
      driver_host_{pool_, switchboard_.receive_cap(), settings_.stall_timeout},
      planner_(coordinator_, identity_, *ledger_, *metrics_),
      repair_host_{settings_.repair, driver_host_, planner_,  *ledger_,          silent_nodes_,
                   recent_rates_,    identity_,    *metrics_, switchboard_.off()},
      repairs_(repair_host_, settings_.slots, tallies_, coordinator_),
      objects_(settings_.plain_dir, session_host_, repairs_),
      reads_(settings_.reads, settings_.repair.slice_bytes,
             {session_host_, *peer_server_, *client_server_, identity_, coordinator_.directory(),
              *ledger_, tallies_}),
      archives_(settings_.archive_slots, {session_host_, repair_host_, *peer_server_,
                                          *client_server_, coordinator_.directory()}) {}

Helper::~Helper() {
  // The DataNode hears first, so that it hands its tasks back to stock without delay.
  shim_server_.reset();
  client_server_->Stop();
  peer_server_->Stop();
  session_host_.stopping = true;
  coordinator_.Stop();
}

Address Helper::client_address() const {
  const Address& bound = settings_.client_listen;
  const bool beside_peers = bound.IsWildcard() || bound.host == settings_.listen.host;
  return {beside_peers ? address().host : bound.host, client_server_->port()};
}

Status Helper::OpenStores() {
  auto hdfs = std::make_unique<HdfsStore>(volumes_, engine_.patience);
  hdfs_ = hdfs.get();
  stores_["hdfs"] = std::move(hdfs);
  auto chunks = std::make_unique<QfsStore>(volumes_, engine_.patience, identity_);
  qfs_ = chunks.get();
  stores_["qfs"] = std::move(chunks);
  if (settings_.plain_dir.empty()) return {};
  SL_ASSIGN(std::unique_ptr<Store> plain, OpenPlainStore(settings_.plain_dir));
  stores_["plain"] = std::make_unique<QueuedStore>(std::move(plain), settings_.plain_dir, volumes_,
                                                   engine_.patience);
  return {};
}

Status Helper::StartServing() {
  metrics_->Watch(kHeapBytes, HeapBytes);
  if (settings_.metrics_listen) SL_TRY(metrics_->Serve(*settings_.metrics_listen));
  SL_ASSIGN(volume_service_, VolumeService::Start(settings_, address(), directory(), *metrics_));
  SL_TRY(peer_server_->Start(std::bind_front(&Helper::Route, this), [this] {
    pool_.CloseExpired();
    reads_.CloseExpiredConnections();
  }));
  SL_TRY(client_server_->Start([this](ControlChannel channel, const wire::DriverMessage& first) {
    if (first.has_encode_call()) return archives_.Handle(std::move(channel), first.encode_call());
    return reads_.service().Handle(std::move(channel), first);
  }));
  shim_host_.reset(new ShimHost{identity_, *hdfs_, *qfs_, repairs_, *ledger_, tallies_,
                                coordinator_, settings_.stall_timeout, settings_.tls != nullptr});
  SL_ASSIGN(shim_server_, ShimServer::Start(settings_.socket, *shim_host_));
  Log(LogLevel::kInfo, "helper {} takes plans on {}, reads on {} and shims on {}", settings_.name,
      address().ToString(), client_address().ToString(), settings_.socket);
  return coordinator_.Start([this] { return Describe(); });
}

Status Helper::Route(ControlChannel channel, wire::DriverMessage first) {
  if (first.has_object_call()) return objects_.Handle(std::move(channel), first.object_call());
  if (first.has_control_call()) return controls_.Handle(std::move(channel), first.control_call());
  if (first.has_volume_link())
    return volume_service_->Handle(std::move(channel), first.volume_link());
  if (Status allowed = channel.socket().CheckRole(Role::kHelper); !allowed.ok()) {
    wire::ParticipantMessage refusal;
    *refusal.mutable_failure()->mutable_error() = Encode(allowed.error());
    std::ignore = channel.Send(refusal);
    return allowed;
  }
  if (first.has_link_probe()) return probes_.Handle(std::move(channel), first.link_probe());
  if (first.prepare().has_writer() && first.prepare().priority() >= kArchivePriority)
    return archives_.participants().Handle(std::move(channel), std::move(first));
  ParticipantService& service =
      first.prepare().has_client() ? reads_.participants() : participants_;
  return service.Handle(std::move(channel), std::move(first));
}

wire::HeartbeatRequest Helper::Describe() {
  wire::HeartbeatRequest request;
  wire::HelperInfo& info = *request.mutable_helper();
  info.set_name(settings_.name);
  info.set_rack(settings_.rack);
  info.set_address(address().ToString());
  info.set_client_address(client_address().ToString());
  info.set_version(std::string(ProductVersion()));
  info.set_certificate_expiry_unix_ms(CertificateExpiry(settings_.tls));
  info.set_switched_off(switchboard_.off());
  info.set_bandwidth(switchboard_.bandwidth());
  info.set_volume_log_bytes(volume_service_->log_bytes());
  info.set_slots(slots_.count());
  info.set_slots_in_use(slots_.in_use());
  if (const std::optional<Identity::DataNode> datanode = identity_.datanode()) {
    info.set_datanode_id(datanode->id);
    info.set_datanode_address(datanode->address.ToString());
    info.set_stock_reason(datanode->stock_reason);
  }
  request.set_slow_disk(volumes_.AnySlow());
  for (wire::Tally& tally : tallies_.Snapshot()) *request.add_tallies() = std::move(tally);
  for (wire::RunningRepair& repair : repairs_.Running()) *request.add_running() = std::move(repair);
  archives_.jobs().Describe(request);
  return request;
}

}  // namespace stripeline
