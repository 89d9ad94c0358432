// Partial overwrites of QFS files that have parity.
#pragma once

#include "base/crash_point.h"
#include "qfs/metaserver.h"

namespace stripeline::cli {

class QfsOverwriter {
 public:
  static Result<QfsOverwriter> Make(const Address& metaserver);

  qfs::Metaserver& metaserver() { return metaserver_; }

  // The file, if this user may overwrite it.
  Result<qfs::Attributes> Open(const std::string& path);
  // The range lies within the file. Each group gets all of its part or, in the end, none.
  Status Write(const qfs::Attributes& file, uint64_t offset, ByteView bytes);

  // Takes a group's lock over, and finishes what is saved there. `file` is null if it is gone.
  // Returns how many bytes that write changes.
  Result<uint64_t> Finish(const std::string& lock_path, const qfs::Attributes* file,
                          uint64_t group);

 private:
  QfsOverwriter(qfs::Metaserver metaserver, CrashPoint crash)
      : metaserver_(std::move(metaserver)), crash_(crash) {}

  Status WriteGroup(const qfs::Attributes& file, uint64_t group, uint64_t offset, ByteView bytes);
  Status AwaitOtherWriter(const qfs::Attributes& file, uint64_t group);

  qfs::Metaserver metaserver_;
  CrashPoint crash_;
};

}  // namespace stripeline::cli
