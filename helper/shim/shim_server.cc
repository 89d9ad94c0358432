#include "helper/shim/shim_server.h"

#include <unistd.h>

#include <filesystem>

#include "base/audit.h"
#include "base/log.h"

namespace stripeline {
namespace {

constexpr Millis kShimAcceptBackoff{100};

}  // namespace

Result<std::unique_ptr<ShimServer>> ShimServer::Start(const std::string& path, ShimHost& host) {
  const std::string folder = std::filesystem::path(path).parent_path();
  if (!folder.empty()) SL_TRY(MakeDirectories(folder));
  SL_ASSIGN(auto stop, Waker::Make());
  SL_ASSIGN(Fd listener, LocalChannel::Listen(path));
  std::unique_ptr<ShimServer> server(
      new ShimServer(path, std::move(listener), std::move(stop), host));
  SL_ASSIGN(server->acceptor_, StartThread([raw = server.get()] { raw->AcceptUntilStopped(); }));
  return server;
}

ShimServer::ShimServer(std::string path, Fd listener, std::shared_ptr<Waker> stop, ShimHost& host)
    : path_(std::move(path)), listener_(std::move(listener)), stop_(std::move(stop)), host_(host) {}

ShimServer::~ShimServer() {
  ::unlink(path_.c_str());
  stop_->Wake();
  if (acceptor_.joinable()) acceptor_.join();
  for (const std::weak_ptr<ShimLink>& each : links_) {
    if (const std::shared_ptr<ShimLink> link = each.lock()) link->Close();
  }
  sessions_.Join();
}

void ShimServer::AcceptUntilStopped() {
  while (true) {
    WaitSet waits(TimePoint::max());
    waits.Readable(listener_.get());
    waits.Wait(*stop_);
    if (waits.Fired(stop_->fd())) return;
    if (!waits.Fired(listener_.get())) continue;
    if (const Status accepted = AcceptOne(); !accepted.ok()) {
      Audit({.from = path_, .action = "connect", .outcome = accepted, .refused = true});
      Log(LogLevel::kWarning, "turned a local client away: {}", accepted.error().message);
      std::this_thread::sleep_for(kShimAcceptBackoff);
    }
  }
}

Status ShimServer::AcceptOne() {
  SL_ASSIGN(LocalChannel channel, LocalChannel::Accept(listener_));
  auto link = std::make_shared<ShimLink>(std::move(channel), host_.stall_timeout);
  links_.remove_if([](const std::weak_ptr<ShimLink>& each) { return each.expired(); });
  links_.push_back(link);
  return sessions_.Start([this, link] { ShimSession(host_, link).Run(); });
}

}  // namespace stripeline
