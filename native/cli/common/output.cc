#include "cli/common/output.h"

#include <iostream>

#include "base/text.h"
#include "cli/common/json_text.h"

namespace stripeline::cli {

int Print(std::string_view output, int exit_status) {
  if (std::cout << output << std::flush) return exit_status;
  return Fail(kExitFailure, "cannot write to standard output", /*json=*/false);
}

int Fail(int exit_status, std::string_view message, bool json) {
  std::cerr << "stripeline: " << Printable(message) << '\n';
  if (json) std::cout << ErrorJson(message);
  return exit_status;
}

void Warn(std::string_view message) {
  std::cerr << fmt::format("stripeline: warning: {}\n", Printable(message));
}

}  // namespace stripeline::cli
