#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "base/clock.h"
#include "store/store.h"

namespace stripeline {

// Blocks that were just opened for a client. Its next reads with the same token take them up again,
// which spares each source two calls to its DataNode. Safe on any thread.
class RecentReaders : public std::enable_shared_from_this<RecentReaders> {
 public:
  // The DataNode's word on a block and a token is good for this long.
  static constexpr Millis kLifetime{1000};
  static constexpr size_t kMaxIdle = 256;

  struct Grant {
    BlockRef block;
    std::string token;
    TimePoint given;
  };

  // Wraps `reader`, so that destroying it keeps it here unless a read has failed.
  std::unique_ptr<BlockReader> Adopt(Grant grant, std::unique_ptr<BlockReader> reader);
  // Null if none is idle.
  std::unique_ptr<BlockReader> Take(const BlockRef& block, const std::string& token, TimePoint now);
  // Closing them may block, so it is left to the caller.
  std::vector<std::unique_ptr<BlockReader>> TakeExpired(TimePoint now);

 private:
  class Borrowed;
  struct Entry {
    Grant grant;
    std::unique_ptr<BlockReader> reader;
  };

  std::mutex mutex_;
  std::list<Entry> idle_;
};

}  // namespace stripeline
