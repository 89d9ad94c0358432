#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>

#include "base/daemon.h"
#include "base/thread_group.h"
#include "qfs-shim/attachment.h"
#include "qfs-shim/link.h"

namespace stripeline::qfs {

// Stands between a chunkserver and its metaserver.
class Relay final : public Service {
 public:
  static Result<std::unique_ptr<Service>> Start(const RelaySettings& settings);
  Relay(RelaySettings settings, std::shared_ptr<Waker> stop)
      : settings_(std::move(settings)), stop_(std::move(stop)) {}
  ~Relay() override;

 private:
  // Stock recovery dials the relay's host for the metaserver's client port too.
  enum class Port { kChunkservers, kClients };

  Status Listen(const Address& address, Port port);
  Status Accept(const Listener& listener, Port port);
  void Serve(const std::shared_ptr<Link>& link, Port port);

  const RelaySettings settings_;
  const std::shared_ptr<Waker> stop_;
  Attachment attachment_{settings_};
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;
  std::set<std::shared_ptr<Link>> links_;
  // Each port has its own, so that clients cannot keep the chunkserver out.
  ThreadGroup chunkserver_threads_{16};
  ThreadGroup client_threads_{256};
  ThreadGroup services_{3};
};

}  // namespace stripeline::qfs
