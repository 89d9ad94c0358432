#include "cli/common/cluster.h"

#include "cli/common/output.h"
#include "rpc/coordinator_channel.h"

namespace stripeline::cli {

int WithCoordinator(const ClusterArguments& arguments,
                    const std::function<int(const rpc::CoordinatorAddress& coordinator)>& run) {
  Result<std::vector<Address>> addresses = Address::ParseList(arguments.coordinator);
  if (addresses.ok() && addresses->empty()) addresses = Address::Parse("").error();
  if (!addresses.ok()) {
    const Error error = addresses.error().Within("--coordinator or STRIPELINE_COORDINATOR");
    return Fail(kExitUsage, error.message, arguments.json);
  }
  const Result<TlsPtr> tls = arguments.tls == TlsFiles() ? TlsPtr() : Tls::Load(arguments.tls);
  if (!tls.ok()) {
    const Error error = tls.error().Within("--tls-ca, --tls-certificate and --tls-key");
    return Fail(kExitFailure, error.message, arguments.json);
  }
  return run({*addresses, *tls});
}

int RunOnCluster(const ClusterArguments& arguments, const ClusterCall& ask) {
  return WithCoordinator(arguments, [&](const rpc::CoordinatorAddress& coordinator) {
    const Result<std::string> output = ask(coordinator);
    return output.ok() ? Print(*output, kExitSuccess)
                       : Fail(kExitFailure, output.error().message, arguments.json);
  });
}

}  // namespace stripeline::cli
