// The metaserver's request to recover a chunk, and the repair that would do it.
#pragma once

#include <optional>

#include "qfs/metaserver.h"

namespace stripeline::qfs {

struct Order {
  Message request;
  Striping striping;
  int64_t file = 0;
  int64_t chunk = 0;
  int64_t version = 0;
  uint64_t position = 0;
  uint64_t file_bytes = 0;
  uint16_t client_port = 0;

  // Nothing for any other request, for one that needs tokens, and for a file of unknown length.
  static std::optional<Order> Read(const Message& request);

  uint64_t group() const { return position / striping.code().units(); }
  int index() const { return static_cast<int>(position % striping.code().units()); }

  // The same request as a plain copy from `source`.
  Message AsCopyFrom(const Address& source) const;

  // kInvalidArgument for a group that is sparse. kBusy if it is no longer as the order says.
  Result<wire::RepairTask> ToTask(Metaserver& metaserver, const Address& target) const;
};

// After any other error than this reply's, a metaserver may forget the chunk until its weekly
// check.
Message AskToOrderAgain(const Message& request);

// A chunkserver goes by the address that the metaserver lists.
wire::Node NodeOf(const Address& chunkserver);

}  // namespace stripeline::qfs
