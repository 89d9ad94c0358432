#pragma once

#include <memory>
#include <utility>

#include "store/block_files.h"

namespace stripeline {

// What a block's reader and writer both hold.
struct LeasedFiles {
  // A null lease stands for one that does nothing.
  LeasedFiles(std::unique_ptr<FileLease> given, BlockFiles opened)
      : lease(given ? std::move(given) : std::make_unique<FileLease>()), files(std::move(opened)) {}

  // Declared first, so that the files are closed before they are given back.
  std::unique_ptr<FileLease> lease;
  BlockFiles files;

  // Returns `status`, having told the lease if it shows damage.
  Status Report(Status status) const {
    if (status.ok()) return status;
    const ErrorCode code = status.error().code;
    if (code == ErrorCode::kCorrupt || code == ErrorCode::kDisk) lease->OnDamage(status.error());
    return status;
  }
};

}  // namespace stripeline
