#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/thread_group.h"
#include "qfs-shim/recovery.h"

namespace stripeline::qfs {

// Follows the RPCs on one chunkserver's link, and keeps back the recoveries among them.
class Conversation {
 public:
  Conversation(std::shared_ptr<Link> link, const RelaySettings& settings, Attachment& attachment)
      : link_(std::move(link)), settings_(settings), attachment_(attachment) {}
  // Once both pumps have returned. It waits for the recoveries to give up.
  ~Conversation();

  // The link's two filters.
  bool FromChunkserver(const Message& message);
  bool FromMetaserver(const Message& message);

 private:
  void NoteWelcome(const Message& reply);
  Status Start(Order order);
  void Conduct(int64_t chunk, Recovery& recovery);

  const std::shared_ptr<Link> link_;
  const RelaySettings& settings_;
  Attachment& attachment_;
  std::mutex mutex_;
  std::optional<Message> hello_;  // Until its answer.
  std::optional<uint64_t> seat_;
  std::map<int64_t, std::shared_ptr<Recovery>> recoveries_;  // By chunk.
  std::map<int64_t, Millis> pauses_;                         // The last, by chunk.
  // A metaserver orders five at once by default.
  ThreadGroup threads_{256};
};

}  // namespace stripeline::qfs
