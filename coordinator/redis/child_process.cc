#include "coordinator/redis/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

namespace stripeline::coordinator {
namespace {

constexpr Millis kPollPause(10);
constexpr int kExitCannotRun = 127;

// Not every library marks its descriptors so. The call that does it at once needs Linux 5.11.
void CloseOthersOnExec() {
  constexpr long kCloseRange = 436;
  constexpr unsigned kOnlyOnExec = 4;
  constexpr int kMostDescriptorsTried = 1 << 17;
  if (::syscall(kCloseRange, STDERR_FILENO + 1, ~0U, kOnlyOnExec) == 0) return;
  for (int each = STDERR_FILENO + 1; each < kMostDescriptorsTried; ++each) {
    ::fcntl(each, F_SETFD, FD_CLOEXEC);
  }
}

// Runs between fork and exec, where another thread may have held any lock: system calls only.
[[noreturn]] void BecomeProgram(char* const* argv, char* const* environment, const char* folder,
                                int output, pid_t parent, int failure_pipe) {
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  ::setpgid(0, 0);
  ::umask(S_IRWXG | S_IRWXO);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  CloseOthersOnExec();
  // The parent may have died before the prctl.
  if (::getppid() == parent && ::chdir(folder) == 0 && ::dup2(output, STDOUT_FILENO) >= 0 &&
      ::dup2(output, STDERR_FILENO) >= 0) {
    ::execvpe(argv[0], argv, environment);
  }
  const int cause = errno;
  [[maybe_unused]] const ssize_t written = ::write(failure_pipe, &cause, sizeof(cause));
  ::_exit(kExitCannotRun);
}

}  // namespace

Result<std::unique_ptr<ChildProcess>> ChildProcess::Start(std::vector<std::string> command,
                                                          const std::string& folder,
                                                          const Fd& output) {
  const std::string what = "cannot run " + command.front();
  std::vector<char*> argv(command.size() + 1, nullptr);
  for (size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();

  std::string locale = "LC_ALL=C";
  std::vector<char*> environment;
  for (char** each = environ; *each != nullptr; ++each) {
    if (!std::string_view(*each).starts_with("LC_ALL=")) environment.push_back(*each);
  }
  environment.insert(environment.end(), {locale.data(), nullptr});

  int ends[2];
  if (::pipe2(ends, O_CLOEXEC) != 0) return ErrnoError(ErrorCode::kBusy, what);
  const Fd failure(ends[0]);
  Fd failure_writer(ends[1]);
  const pid_t parent = ::getpid();
  const pid_t pid = ::fork();
  if (pid < 0) return ErrnoError(ErrorCode::kBusy, what);
  if (pid == 0)
    BecomeProgram(argv.data(), environment.data(), folder.c_str(), output.get(), parent, ends[1]);
  failure_writer = Fd();

  // A successful exec closes the pipe with nothing in it.
  std::unique_ptr<ChildProcess> child(new ChildProcess(pid));
  int cause = 0;
  if (TEMP_FAILURE_RETRY(::read(failure.get(), &cause, sizeof(cause))) <= 0) return child;
  errno = cause;
  return ErrnoError(ErrorCode::kNotFound, what);
}

ChildProcess::~ChildProcess() { Stop(Millis(0)); }

std::optional<std::string> ChildProcess::Poll() {
  if (!ending_) Reap(WNOHANG);
  return ending_;
}

std::string ChildProcess::Stop(Millis grace) {
  if (!Poll()) {
    ::kill(-pid_, SIGTERM);
    ::kill(-pid_, SIGCONT);
  }
  const TimePoint deadline = Clock::now() + grace;
  while (!Poll() && Clock::now() < deadline) std::this_thread::sleep_for(kPollPause);
  if (!ending_) {
    ::kill(-pid_, SIGKILL);
    Reap(0);
  }
  return ending_.value_or("");
}

void ChildProcess::Reap(int wait_flags) {
  int status = 0;
  const pid_t reaped = TEMP_FAILURE_RETRY(::waitpid(pid_, &status, wait_flags));
  if (reaped == 0) return;
  if (reaped < 0) {
    ending_ = "an unknown status";  // SIGCHLD is ignored, so the kernel has reaped it.
  } else if (WIFSIGNALED(status)) {
    ending_ = fmt::format("signal {}", WTERMSIG(status));
  } else {
    ending_ = fmt::format("exit status {}", WEXITSTATUS(status));
  }
}

}  // namespace stripeline::coordinator
