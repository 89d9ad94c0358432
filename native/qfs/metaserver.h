#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "qfs/connection.h"
#include "qfs/striping.h"

namespace stripeline::qfs {

struct Attributes {
  int64_t id = 0;
  bool is_directory = false;
  bool is_link = false;
  int64_t bytes = 0;        // Negative while the metaserver does not know.
  int64_t replication = 1;  // 0 in an object store.
  bool is_striped = false;
  std::optional<Striping> striping;
  int64_t modified_micros = 0;
  int64_t accessed_micros = 0;
  int64_t user = 0;
  int64_t group = 0;
  int64_t mode = 0;
  std::optional<std::pair<int64_t, int64_t>> tiers;
};

// From a reply to LOOKUP_PATH.
Attributes AttributesOf(const Message& reply);
// From a reply to GETLAYOUT. Nothing unless they are in order, from position `first` on.
std::optional<std::vector<Chunk>> ChunksIn(const Connection::Reply& layout, uint64_t first);

struct Lease {
  int64_t chunk = 0;
  int64_t id = 0;
};

// A client of the metaserver, for one thread. Paths are absolute. Errors are as Connection's.
class Metaserver {
 public:
  Metaserver(Address address, Millis patience) : connection_(std::move(address), patience) {}

  void CallAsRoot() { connection_.CallAsRoot(); }
  const Address& address() const { return connection_.server(); }

  Result<Attributes> Lookup(const std::string& path);
  // Nothing if the path does not exist.
  Result<std::optional<Attributes>> Find(const std::string& path);
  Result<std::string> PathOf(int64_t file);
  // In the metaserver's order.
  Result<std::vector<std::string>> List(int64_t directory);
  // Those of the `count` positions from `first` on that have a chunk.
  Result<std::vector<Chunk>> Chunks(int64_t file, uint64_t first, uint64_t count);
  Result<ChunkGroup> GroupOf(int64_t file, uint64_t group, const Stripe& stripe);

  // Never over another. It takes all of `like` that a new file can have, and returns the id.
  Result<int64_t> Create(const std::string& path, const Attributes& like);
  Result<int64_t> MakeDirectory(const std::string& path, int64_t mode);
  // Over a file at `to`.
  Status Rename(const std::string& from, const std::string& to);
  Status Remove(const std::string& path);
  // Only an empty one.
  Status RemoveDirectory(const std::string& path);
  Status SetMode(int64_t file, int64_t mode);
  Status SetTimes(const std::string& path, int64_t modified_micros, int64_t accessed_micros);
  // A striped file has no length until it is told.
  Status SetLength(int64_t file, uint64_t bytes);

  // Makes a chunk, or opens one for writing under a new version, which ends any earlier writer's
  // right. Its first server takes the writes. kBusy while it is being read.
  Result<Chunk> Allocate(int64_t file, uint64_t position);
  // Makes the replicas of a striped file's chunk stale, also those on servers that are down.
  Status Invalidate(int64_t file, uint64_t position);

  // Keeps writers out for five minutes. kBusy until the last writer's bytes are stable on disk.
  Result<Lease> LeaseToRead(int64_t chunk);
  void GiveUp(const Lease& lease);
  Status AwaitStable(int64_t chunk, Millis patience);

 private:
  // A request that names `path` by its directory's id and its last part, under `name_key`.
  Result<Message> InDirectory(std::string_view call, const std::string& path, Key name_key);
  Status Tell(Message request);
  // Returns the id of what it makes.
  Result<int64_t> Make(const Message& request);

  Connection connection_;
};

// Calls `attempt` until it ends with anything but kBusy, or the patience has run out.
Status RetryWhileBusy(Millis patience, const std::function<Status()>& attempt);

// "/a/b" gives "/a", and "/a" gives "/".
std::string DirectoryOf(const std::string& path);
std::string PathIn(const std::string& directory, std::string_view name);

}  // namespace stripeline::qfs
