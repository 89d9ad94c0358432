#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/file.h"

namespace stripeline::coordinator {

// A program in a process group of its own, whose files only its user can read. The kernel kills it
// when the thread that started it ends, so not even SIGKILL leaves an orphan. For one thread.
class ChildProcess {
 public:
  // `command` starts with a path, or a name to find on PATH. It runs in `folder`, and its standard
  // output and error go to `output`. Its locale is C, since Redis 7.2 exits on one that the host
  // lacks.
  static Result<std::unique_ptr<ChildProcess>> Start(std::vector<std::string> command,
                                                     const std::string& folder, const Fd& output);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  // Kills it, if it still runs.
  ~ChildProcess();

  pid_t pid() const { return pid_; }

  // Empty while it runs. Then how it ended: "exit status 1" or "signal 9".
  std::optional<std::string> Poll();
  // Sends SIGTERM, and SIGKILL once `grace` has passed. Returns how it ended.
  std::string Stop(Millis grace);

 private:
  explicit ChildProcess(pid_t pid) : pid_(pid) {}
  void Reap(int wait_flags);

  const pid_t pid_;
  std::optional<std::string> ending_;
};

}  // namespace stripeline::coordinator
