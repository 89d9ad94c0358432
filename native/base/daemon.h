// The main function that both daemons share.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/result.h"
#include "base/settings.h"

namespace stripeline {

// A running daemon. Its destructor stops it.
class Service {
 public:
  virtual ~Service() = default;
};

using StartService = std::function<Result<std::unique_ptr<Service>>()>;

struct DaemonSpec {
  std::string name;     // The command's name.
  std::string summary;  // For --help.
  // Reads every setting and returns how to start. It must have no other effect.
  std::function<StartService(SettingsFile&)> configure;
};

// Handles --config FILE, --check, --version, --help and the `log_level` setting; ignores SIGPIPE;
// starts the service, logs "<name> is ready", and stops it on SIGTERM or SIGINT. Returns the exit
// status: 0, 1 for a failure or a bad setting, 2 for wrong usage. Call it before any thread starts.
int RunDaemon(int argc, char** argv, const DaemonSpec& spec);

}  // namespace stripeline
