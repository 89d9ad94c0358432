#pragma once

#include <mutex>
#include <string>

#include "wire/objects.h"

namespace stripeline {

// What a plain store keeps about objects besides their blocks: manifests, and marks on the objects
// that are still being put. Every call may block on the disk. Safe on any thread.
class ObjectShelf {
 public:
  explicit ObjectShelf(std::string root) : root_(std::move(root)) {}

  const std::string& root() const { return root_; }

  // As objects.proto has them. A manifest that fails its checksum counts as absent.
  Result<wire::ObjectReply> Find(const std::string& name) const;
  Result<wire::ObjectReply> ListAfter(const std::string& cursor) const;
  Status Record(const wire::ObjectCall::Record& record);

  // Call before an object's first block is written. The mark lasts until Keep.
  Status MarkUnfinished(uint64_t object);
  Status Keep(uint64_t object);
  // Removes the object's blocks, if it is still marked.
  Status DropIfUnfinished(uint64_t object);
  // Drops what an earlier process left unfinished. Only the first call does anything.
  void Recover();

 private:
  std::string FolderFor(const std::string& name) const;
  std::string MarkPath(uint64_t object) const;
  Status CheckAgainstKnown(const wire::ObjectCall::Record& record) const;
  Status DropBlocksAndMark(uint64_t object) const;

  const std::string root_;
  std::mutex mutex_;  // Over all changes.
  std::once_flag recovered_;
};

}  // namespace stripeline
