#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>

#include "qfs-shim/helper_session.h"

namespace stripeline::qfs {

// Keeps the relay attached to its helper while a chunkserver is connected, and keeps what must
// outlive a helper. Safe on any thread.
class Attachment {
 public:
  explicit Attachment(const RelaySettings& settings);

  // Returns after Stop.
  void Run();
  void Stop();

  // The metaserver has accepted a chunkserver, which replaces any earlier one. Returns its seat.
  uint64_t Enter(Address chunkserver);
  void Leave(uint64_t seat);

  // Null while the helper is away.
  std::shared_ptr<HelperSession> session() const;
  HeldNames& held() { return held_; }
  // One more for a key of wire::Tally.
  void Count(const std::string& key);

 private:
  // Returns why the session has ended, or did not begin.
  Status AttachOnce(const Address& chunkserver);

  const RelaySettings& settings_;
  HeldNames held_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Address> chunkserver_;
  uint64_t last_seat_ = 0;
  std::shared_ptr<HelperSession> session_;
  wire::Tally tally_;
  bool stopped_ = false;
  // A hung disk must hold up neither other calls nor the end of a session.
  ThreadGroup disk_threads_{256};
};

}  // namespace stripeline::qfs
