#pragma once

#include "wire/connection_pool.h"
#include "wire/frame_reader.h"

namespace stripeline::client {

// Makes calls of volume.proto, one at a time on each of its pooled connections. Safe on any thread.
class VolumeCalls {
  struct Connection {
    Socket socket;
    FrameReader reader;
    bool greeted = false;
  };

 public:
  class Call {
   public:
    // Sends what the connection takes without waiting.
    Status Push();
    // The reply, or nothing yet. Only after nothing may it be called again.
    Result<std::optional<std::string>> Await(TimePoint until);
    // Whether the helper may have got the request.
    bool was_sent() const { return connection_.greeted; }

   private:
    friend class VolumeCalls;
    Call(VolumeCalls& calls, Connection connection, std::string request);
    void Queue(uint64_t number, const std::string& message);

    VolumeCalls& calls_;
    Connection connection_;
    std::string request_;
    std::vector<uint8_t> frame_;
    size_t sent_bytes_ = 0;
  };

  explicit VolumeCalls(TlsPtr tls) : tls_(std::move(tls)) {}

  Result<Call> Start(const std::string& address, std::string request);
  Result<std::string> Ask(const std::string& address, std::string request, Millis patience);

 private:
  static constexpr size_t kMaxIdle = 256;

  const TlsPtr tls_;
  IdleConnections<Connection> idle_{kMaxIdle, ConnectionPool::kIdleLifetime};
};

}  // namespace stripeline::client
