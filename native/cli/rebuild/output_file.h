#pragma once

#include <memory>
#include <string>

#include "base/file.h"

namespace stripeline::cli {

// A file that appears under its name only when complete. Until then it has no name, so that even a
// killed process leaves nothing; on a file system that cannot do that, it has a hidden one.
class OutputFile {
 public:
  static Result<std::unique_ptr<OutputFile>> Create(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  // Removes the file, installed or not, unless Keep was called.
  ~OutputFile();

  // Another descriptor, to write through.
  Result<Fd> Share() const;
  // Gives the file its name, in place of any file that had it.
  Status Install();
  void Keep() { present_path_.clear(); }

 private:
  explicit OutputFile(std::string path);

  std::string path_;
  std::string hidden_path_;
  std::string present_path_;  // Empty while it has no name.
  Fd file_;
};

}  // namespace stripeline::cli
