// Connections from the CLI to the helpers that keep objects.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "rpc/coordinator_channel.h"
#include "wire/objects.h"

namespace stripeline::cli {

// Calls take turns, and wait for their replies. Safe on any thread.
class HelperLink {
 public:
  HelperLink(std::string name, std::string rack, std::string address, std::string client_address,
             TlsPtr tls)
      : name_(std::move(name)),
        rack_(std::move(rack)),
        address_(std::move(address)),
        client_address_(std::move(client_address)),
        tls_(std::move(tls)) {}

  const std::string& name() const { return name_; }
  const std::string& rack() const { return rack_; }
  const std::string& address() const { return address_; }
  const std::string& client_address() const { return client_address_; }

  // Errors name the helper. Once the connection has broken, every call fails at once.
  Result<wire::ObjectReply> Call(wire::ObjectCall call);
  bool broken() const;

 private:
  Result<wire::ObjectReply> Exchange(const wire::ObjectCall& call);

  const std::string name_;
  const std::string rack_;
  const std::string address_;
  const std::string client_address_;
  const TlsPtr tls_;
  mutable std::mutex mutex_;
  std::optional<ControlChannel> channel_;
  Status broken_;
};

using Helper = std::shared_ptr<HelperLink>;
using Helpers = std::vector<Helper>;

// Those that the coordinator takes for alive, by name. There is at least one.
Result<Helpers> LiveHelpers(const rpc::CoordinatorAddress& coordinator);

void DropBroken(Helpers& helpers);

}  // namespace stripeline::cli
