#include "cli/rebuild/output_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <utility>

#include "base/random.h"

namespace stripeline::cli {
namespace {

// The only way to name an O_TMPFILE without privileges leads through here.
constexpr const char* kOwnDescriptors = "/proc/self/fd";

}  // namespace

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)),
      hidden_path_(std::filesystem::path(path_).replace_filename(
          fmt::format(".rebuild-{:016x}", FreshRandom()))) {}

OutputFile::~OutputFile() {
  if (!present_path_.empty()) ::unlink(present_path_.c_str());
}

Result<std::unique_ptr<OutputFile>> OutputFile::Create(const std::string& path) {
  std::unique_ptr<OutputFile> output(new OutputFile(path));
  Result<Fd> nameless = OpenFile(std::filesystem::path(path).parent_path(), O_RDWR | O_TMPFILE);
  if (nameless.ok() && ::access(kOwnDescriptors, X_OK) == 0) {
    output->file_ = *std::move(nameless);
  } else {
    SL_ASSIGN(output->file_, OpenFile(output->hidden_path_, O_RDWR | O_CREAT | O_EXCL));
    output->present_path_ = output->hidden_path_;
  }
  return output;
}

Result<Fd> OutputFile::Share() const {
  Fd copy(::fcntl(file_.get(), F_DUPFD_CLOEXEC, 0));
  if (!copy.valid()) return ErrnoError(ErrorCode::kDisk, "cannot open it").Within(path_);
  return copy;
}

Status OutputFile::Install() {
  if (present_path_.empty()) {
    const std::string handle = fmt::format("{}/{}", kOwnDescriptors, file_.get());
    if (::linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, hidden_path_.c_str(), AT_SYMLINK_FOLLOW) !=
        0) {
      return ErrnoError(ErrorCode::kDisk, "cannot create it").Within(path_);
    }
    present_path_ = hidden_path_;
  }
  if (::rename(hidden_path_.c_str(), path_.c_str()) != 0) {
    return ErrnoError(ErrorCode::kDisk, "cannot create it").Within(path_);
  }
  present_path_ = path_;
  return {};
}

}  // namespace stripeline::cli
