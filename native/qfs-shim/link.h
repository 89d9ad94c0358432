#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "qfs/message.h"
#include "wire/socket.h"

namespace stripeline::qfs {

// One relayed connection. Two threads pump it, and any thread may do the rest.
class Link {
 public:
  enum class Side { kChunkserver, kMetaserver };
  // Sees each head. If it returns false, the message goes no further.
  using Filter = std::function<bool(const Message&)>;

  Link(Socket chunkserver, Socket metaserver)
      : chunkserver_{std::move(chunkserver)}, metaserver_{std::move(metaserver)} {}

  // Copies until the link ends, and says why it did. Without a filter, it parses nothing.
  Error Pump(Side from, const Filter& filter);

  // Sends a message between two others. If that fails, it ends the link: the metaserver would
  // otherwise wait for an answer that never comes.
  void Inject(Side to, const Message& message);

  // Whether either side has sent something other than RPCs, such as TLS.
  bool is_opaque() const { return opaque_; }
  void Close() const;

 private:
  struct End {
    Socket socket;
    std::timed_mutex writing;  // Held from a head to the end of its body.
  };

  End& EndOf(Side side) { return side == Side::kChunkserver ? chunkserver_ : metaserver_; }
  Status Copy(const Socket& from, End& to, const Filter& filter);

  End chunkserver_;
  End metaserver_;
  std::atomic<bool> opaque_ = false;
};

}  // namespace stripeline::qfs
