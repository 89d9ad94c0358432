#pragma once

#include <memory>
#include <mutex>

#include "helper/disk/disk_agent.h"
#include "helper/shim/shim_link.h"
#include "store/block_files.h"

namespace stripeline {

struct Loan {
  std::unique_ptr<FileLease> lease;
  BlockFiles files;
};

// The shim that lends a store its files. Safe on any thread.
class Lender {
 public:
  // `owner` names whose files they are. A block has one descriptor or two.
  Lender(std::string_view owner, size_t descriptors, DiskPatience patience)
      : owner_(owner), descriptors_(descriptors), patience_(patience) {}

  // Null while none is attached.
  void Set(std::shared_ptr<ShimLink> shim);
  Result<std::shared_ptr<ShimLink>> Attached() const;

  // `request` is an `open` or a `stage`.
  Result<Loan> Borrow(wire::HelperMessage request, const BlockRef& block, Millis timeout) const;

 private:
  const std::string_view owner_;
  const size_t descriptors_;
  const DiskPatience patience_;
  mutable std::mutex mutex_;
  std::shared_ptr<ShimLink> shim_;
};

}  // namespace stripeline
