// Runs our commands as a user would.
#pragma once

#include <sys/wait.h>

#include <cstdio>

#include "base/file.h"
#include "base/testing/support.h"

namespace stripeline {

struct ShellResult {
  int exit_status = -1;  // -1 if a signal ended it.
  std::string out;
  std::string err;
};

inline ShellResult RunInShell(const std::string& command) {
  const TempDir dir;
  const std::string line = fmt::format("({}) >'{}' 2>'{}'", command, dir / "out", dir / "err");
  // NOLINTNEXTLINE(bugprone-command-processor): tests run commands as a user would type them.
  FILE* const input = ::popen(line.c_str(), "we");
  if (input == nullptr) return {};
  const int status = ::pclose(input);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, *ReadWholeFile(dir / "out", kGiB),
          *ReadWholeFile(dir / "err", kGiB)};
}

}  // namespace stripeline
