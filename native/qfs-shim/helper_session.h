#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/thread_group.h"
#include "qfs-shim/held_names.h"
#include "qfs-shim/inbox.h"
#include "qfs-shim/relay_settings.h"
#include "wire/local_channel.h"

namespace stripeline::qfs {

// One connection to the helper, on which the relay stands for its chunkserver. One thread serves
// it, and any thread may do the rest.
class HelperSession : public std::enable_shared_from_this<HelperSession> {
 public:
  static Result<std::shared_ptr<HelperSession>> Open(const RelaySettings& settings,
                                                     const Address& chunkserver, HeldNames& held,
                                                     ThreadGroup& disk_threads);
  HelperSession(const RelaySettings& settings, Address chunkserver, HeldNames& held,
                ThreadGroup& disk_threads, LocalChannel channel);

  const Address& chunkserver() const { return chunkserver_; }

  // Answers the helper until it goes away or falls silent, and then fails every repair.
  Error Serve(const std::function<wire::Tally()>& tally);
  void Close() const { channel_->Shutdown(); }

  // The inbox gets one result, unless the repair is dropped first. There is one repair per chunk.
  void Submit(int64_t chunk, wire::RepairRequest request, std::shared_ptr<Inbox> inbox);
  // Cancels the chunk's repair, if it still runs.
  void Drop(int64_t chunk);

 private:
  struct Repair {
    uint64_t call;
    std::shared_ptr<Inbox> inbox;
  };
  struct Handle {
    int64_t chunk;
    std::shared_ptr<Inbox> inbox;  // Null if it was opened to read.
  };

  Status Listen(const std::function<wire::Tally()>& tally);
  Status Dispatch(const wire::HelperMessage& message);
  Status Lend(uint64_t call, const wire::BlockRef& chunk);
  Status Stage(uint64_t call, const wire::StageBlock& request);
  Status Seal(uint64_t call, uint64_t handle);
  void Release(const wire::ReleaseBlock& request);
  void Deliver(uint64_t call, const wire::RepairResult& result);
  void SendFiles(uint64_t call, uint64_t handle, const std::string& volume, const Fd& file) const;
  uint64_t NextNumber() { return ++last_number_; }

  const RelaySettings& settings_;
  const Address chunkserver_;
  HeldNames& held_;
  ThreadGroup& disk_threads_;
  const std::shared_ptr<LocalChannel> channel_;
  std::atomic<uint64_t> last_number_ = 1;  // Of calls and of handles.
  std::mutex mutex_;
  std::map<int64_t, Repair> repairs_;
  std::map<uint64_t, Handle> handles_;
  bool ended_ = false;
};

}  // namespace stripeline::qfs
