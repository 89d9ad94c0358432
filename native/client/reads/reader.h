#pragma once

#include "client/reads/call.h"
#include "client/reads/helper_health.h"
#include "wire/connection_pool.h"

namespace stripeline::client {

// What stripeline_read does, once its arguments are checked. Safe on any thread.
class Reader {
 public:
  Reader(TlsPtr tls, Millis patience, Millis deadline)
      : pool_(std::move(tls)), patience_(patience), deadline_(deadline) {}

  const TlsPtr& tls() const { return pool_.tls(); }

  // Sets `disputed` if a helper says that the blocks disagree.
  Status Read(const stripeline_group& group, uint32_t index, uint64_t offset, MutableByteView out,
              bool& disputed);

  // Makes one call of archive.proto, whose own deadline bounds it, and returns the last reply. Any
  // data fills `out`. An error means that the helper has not answered as one should.
  Result<ReadReply> Encode(const std::string& helper, const std::string& call, MutableByteView out);
  // The same for a call of read.proto, which says more than the C API can.
  Result<ReadReply> ReadAt(const std::string& helper, const std::string& call, MutableByteView out);

 private:
  // One call's range, and what its calls to several helpers have left behind.
  struct Piece {
    std::string message;
    MutableByteView out;
    size_t written_bytes = 0;
    bool disputed = false;
  };

  Status ReadPiece(const std::vector<std::string>& helpers, Piece& piece);
  Status Revive(const std::string& helper);
  Result<ReadReply> Ask(const std::string& helper, Piece& piece, const Call::Patience& patience);

  ConnectionPool pool_;
  const Millis patience_;
  const Millis deadline_;
  HelperHealth health_;
};

}  // namespace stripeline::client

// NOLINTNEXTLINE(readability-identifier-naming)
struct stripeline_client : stripeline::client::Reader {
  using Reader::Reader;
};
