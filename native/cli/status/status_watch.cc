#include "cli/status/status_watch.h"

#include <unistd.h>

#include <csignal>

#include "base/clock.h"
#include "cli/common/coordinator_client.h"
#include "cli/status/json_output.h"
#include "cli/status/progress_display.h"
#include "cli/status/text_output.h"
#include "wire/outcomes.h"

namespace stripeline::cli {
namespace {

constexpr timespec kPause{.tv_sec = 1, .tv_nsec = 0};
constexpr std::chrono::seconds kCallDeadline(3);  // Ctrl-C waits for a call.
// With --json. It outlasts a NameNode's failover, or a coordinator's restart.
constexpr Millis kPatienceWithoutCount = std::chrono::minutes(2);

sigset_t BlockStopSignals() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGINT);
  ::sigaddset(&signals, SIGTERM);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

Result<wire::StatusReply> FetchRecovery(const rpc::CoordinatorAddress& coordinator) {
  wire::StatusRequest request;
  request.set_with_recovery(true);
  return FetchStatus(coordinator, request, kCallDeadline);
}

void MarkUnheard(wire::Recovery& recovery, const Error& error) {
  if (recovery.state() == wire::Recovery::STATE_CURRENT) {
    recovery.set_state(wire::Recovery::STATE_STALE);
  }
  recovery.set_detail(error.message);
}

// Returns the last status, at a stop signal or, if `until_done`, once nothing is left to repair.
Result<wire::StatusReply> Follow(const rpc::CoordinatorAddress& coordinator, bool until_done,
                                 int descriptor) {
  const sigset_t stop_signals = BlockStopSignals();
  SL_ASSIGN(wire::StatusReply status, FetchRecovery(coordinator));
  ProgressDisplay display(descriptor);
  TimePoint give_up = Clock::now();
  while (true) {
    const wire::Recovery& recovery = status.recovery();
    if (!display.Show(RecoveryLine(recovery))) {
      return MakeError(ErrorCode::kUnavailable, "cannot write the progress line");
    }
    if (recovery.state() == wire::Recovery::STATE_CURRENT) {
      if (until_done && BlocksNeeded(recovery) == 0) return status;
      give_up = Clock::now() + kPatienceWithoutCount;
    } else if (until_done && !recovery.asking() && Clock::now() >= give_up) {
      return MakeError(ErrorCode::kUnavailable, "no count of needed blocks: {}", recovery.detail());
    }
    if (::sigtimedwait(&stop_signals, nullptr, &kPause) > 0) return status;
    if (Result<wire::StatusReply> next = FetchRecovery(coordinator); next.ok()) {
      status = *std::move(next);
    } else {
      MarkUnheard(*status.mutable_recovery(), next.error());
      status.mutable_recovery()->set_asking(false);
    }
  }
}

}  // namespace

int WatchStatus(const ClusterArguments& arguments) {
  return RunOnCluster(arguments,
                      [&](const rpc::CoordinatorAddress& coordinator) -> Result<std::string> {
                        const int descriptor = arguments.json ? STDERR_FILENO : STDOUT_FILENO;
                        SL_ASSIGN(const wire::StatusReply status,
                                  Follow(coordinator, /*until_done=*/arguments.json, descriptor));
                        return arguments.json ? StatusJson(status) : std::string();
                      });
}

}  // namespace stripeline::cli
