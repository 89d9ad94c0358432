#pragma once

#include <string>

namespace stripeline::cli {

// Shows a line that changes: in place on a terminal, and otherwise as a log with the time of day.
class ProgressDisplay {
 public:
  explicit ProgressDisplay(int descriptor);
  // Leaves the cursor on a fresh line.
  ~ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;

  // Does nothing if the line is unchanged. False if it cannot write.
  bool Show(const std::string& line);

 private:
  bool Write(const std::string& text) const;

  const int descriptor_;
  const bool redraws_;
  std::string shown_;
  bool mid_line_ = false;
};

}  // namespace stripeline::cli
