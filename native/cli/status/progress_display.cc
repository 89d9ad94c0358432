#include "cli/status/progress_display.h"

#include <fmt/chrono.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <tuple>
#include <utility>

#include "base/text.h"

namespace stripeline::cli {
namespace {

constexpr size_t kUsualColumns = 80;

bool CanRedraw(int descriptor) {
  const char* kind = ::secure_getenv("TERM");
  return ::isatty(descriptor) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

size_t ColumnsOf(int descriptor) {
  winsize size{};
  const bool known = ::ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? size.ws_col : kUsualColumns;
}

}  // namespace

ProgressDisplay::ProgressDisplay(int descriptor)
    : descriptor_(descriptor), redraws_(CanRedraw(descriptor)) {}

ProgressDisplay::~ProgressDisplay() {
  if (mid_line_) std::ignore = Write("\n");
}

bool ProgressDisplay::Show(const std::string& line) {
  if (std::exchange(shown_, line) == line) return true;
  const std::string text = Printable(line);
  if (!redraws_) {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    localtime_r(&now, &local);
    return Write(fmt::format("{:%H:%M:%S} {}\n", local, text));
  }
  // A line that wraps cannot be erased, so it stays.
  mid_line_ = text.size() < ColumnsOf(descriptor_);
  return Write("\r\x1b[K" + text + (mid_line_ ? "" : "\n"));
}

bool ProgressDisplay::Write(const std::string& text) const {
  return ::write(descriptor_, text.data(), text.size()) == static_cast<ssize_t>(text.size());
}

}  // namespace stripeline::cli
