#include "qfs/metaserver.h"

#include <algorithm>
#include <thread>

#include "base/text.h"

namespace stripeline::qfs {
namespace {

constexpr int64_t kRootId = 2;
constexpr int64_t kMicrosPerSecond = 1'000'000;
constexpr uint64_t kPageEntries = 1024;
constexpr size_t kMaxPathBytes = 4 * kKiB;

// A head is lines, whose values lose the spaces around them.
Status CheckPath(const std::string& path) {
  const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
  if (path.starts_with('/') && path.size() <= kMaxPathBytes && Trimmed(name) == name &&
      std::ranges::none_of(path, [](unsigned char c) { return c < ' '; })) {
    return {};
  }
  return MakeError(
      ErrorCode::kInvalidArgument,
      "QFS's calls cannot carry the path \"{:.200}\"; it must be absolute and under 4 KiB, "
      "with no control character and no space around its last part",
      path);
}

int64_t MicrosOf(const Message& reply, Key key) {
  Words words(reply.Text(key).value_or(""));
  const int64_t seconds = std::min(words.Number(), INT64_MAX / kMicrosPerSecond - 1);
  return seconds * kMicrosPerSecond + words.Number() % kMicrosPerSecond;
}

int64_t OffsetOf(uint64_t position) { return static_cast<int64_t>(position * kQfsChunkBytes); }

}  // namespace

Attributes AttributesOf(const Message& reply) {
  const auto number = [&reply](Key key) { return reply.Number(key).value_or(0); };
  Attributes file{.id = number(kFileId),
                  .is_directory = reply.Text("Type") == "dir",
                  .is_link = (number("Ext-attrs-types") & 1) != 0,
                  .bytes = reply.Number("File-size").value_or(-1),
                  .replication = number("Replication"),
                  .is_striped = number("Num-stripes") > 0,
                  .striping = Striping::Of(reply),
                  .modified_micros = MicrosOf(reply, "M-Time"),
                  .accessed_micros = MicrosOf(reply, "CR-Time"),
                  .user = number("User"),
                  .group = number("Group"),
                  .mode = number("Mode")};
  if (reply.Text("Min-tier")) file.tiers = {number("Min-tier"), number("Max-tier")};
  return file;
}

std::optional<std::vector<Chunk>> ChunksIn(const Connection::Reply& layout, uint64_t first) {
  std::vector<Chunk> chunks;
  Words words(layout.text());
  for (int64_t listed = layout.head.Number("Num-chunks").value_or(0); listed > 0; --listed) {
    Chunk chunk{words.Number() / kQfsChunkBytes, words.Number(), words.Number()};
    for (int64_t left = words.Number(); left > 0 && words.ok(); --left) {
      chunk.servers.push_back(words.Server());
    }
    if (!words.ok() || chunk.position < first) return std::nullopt;
    first = chunk.position + 1;
    chunks.push_back(std::move(chunk));
  }
  return chunks;
}

Result<Attributes> Metaserver::Lookup(const std::string& path) {
  SL_TRY(CheckPath(path));
  SL_ASSIGN(
      const auto reply,
      connection_.Call(
          Message::Named("LOOKUP_PATH").Add("Root File-handle", kRootId).Add("Pathname", path)));
  if (!reply.head.Number(kFileId)) return connection_.Malformed("LOOKUP_PATH");
  return AttributesOf(reply.head);
}

Result<std::optional<Attributes>> Metaserver::Find(const std::string& path) {
  Result<Attributes> file = Lookup(path);
  if (file.ok()) return std::optional(*std::move(file));
  if (file.error().code == ErrorCode::kNotFound) return std::optional<Attributes>();
  return file.error();
}

Result<std::string> Metaserver::PathOf(int64_t file) {
  SL_ASSIGN(const auto reply, connection_.Call(Message::Named("GETPATHNAME").Add(kFileId, file)));
  return std::string(reply.head.Text("Path-name").value_or(""));
}

Result<std::vector<std::string>> Metaserver::List(int64_t directory) {
  std::vector<std::string> names;
  for (bool has_more = true; has_more;) {
    Message request = Message::Named("READDIR");
    request.Add("Directory File-handle", directory).Add("Max-entries", kPageEntries);
    if (!names.empty()) request.Add("Fname-start", names.back());
    SL_ASSIGN(const auto reply, connection_.Call(std::move(request)));
    std::string_view rest = reply.text();
    has_more = reply.head.Number("Has-more-entries").value_or(0) != 0 && !rest.empty();
    for (size_t end = 0; (end = rest.find('\n')) != std::string_view::npos;
         rest.remove_prefix(end + 1)) {
      names.emplace_back(rest.substr(0, end));
    }
  }
  std::erase_if(names, [](const std::string& name) { return name == "." || name == ".."; });
  return names;
}

Result<std::vector<Chunk>> Metaserver::Chunks(int64_t file, uint64_t first, uint64_t count) {
  std::vector<Chunk> chunks;
  const uint64_t end = first + count;
  while (first < end) {
    SL_ASSIGN(const auto reply,
              connection_.Call(
                  Message::Named("GETLAYOUT")
                      .Add(kFileId, file)
                      .Add("Start-offset", OffsetOf(first))
                      .Add("Max-chunks", static_cast<int64_t>(std::min(end - first, kPageEntries)))
                      .Add("Continue-if-no-replicas", 1)));
    std::optional<std::vector<Chunk>> listed = ChunksIn(reply, first);
    if (!listed) return connection_.Malformed("GETLAYOUT");
    for (Chunk& chunk : *listed) {
      first = chunk.position + 1;
      if (chunk.position < end) chunks.push_back(std::move(chunk));
    }
    if (listed->empty() || reply.head.Number("Has-more-chunks").value_or(0) == 0) break;
  }
  return chunks;
}

Result<ChunkGroup> Metaserver::GroupOf(int64_t file, uint64_t group, const Stripe& stripe) {
  const int units = stripe.code().units();
  SL_ASSIGN(std::vector<Chunk> chunks, Chunks(file, group * units, units));
  return ChunkGroup::Make(file, stripe, std::move(chunks));
}

Result<Message> Metaserver::InDirectory(std::string_view call, const std::string& path,
                                        Key name_key) {
  SL_TRY(CheckPath(path));
  SL_ASSIGN(const Attributes directory, Lookup(DirectoryOf(path)));
  return Message::Named(call)
      .Add("Parent File-handle", directory.id)
      .Add(name_key, path.substr(path.rfind('/') + 1));
}

Status Metaserver::Tell(Message request) {
  SL_TRY(connection_.Call(std::move(request)));
  return {};
}

Result<int64_t> Metaserver::Create(const std::string& path, const Attributes& like) {
  SL_ASSIGN(Message request, InDirectory("CREATE", path, "Filename"));
  request.Add("Exclusive", 1)
      .Add("Num-replicas", like.replication)
      .Add("Owner", like.user)
      .Add("Group", like.group)
      .Add("Mode", like.mode);
  if (like.striping) like.striping->AddTo(request);
  if (like.tiers) request.Add("Min-tier", like.tiers->first).Add("Max-tier", like.tiers->second);
  return Make(request);
}

Result<int64_t> Metaserver::Make(const Message& request) {
  SL_ASSIGN(const auto reply, connection_.Call(request));
  const std::optional<int64_t> id = reply.head.Number(kFileId);
  if (!id) return connection_.Malformed(request.name());
  return *id;
}

Result<int64_t> Metaserver::MakeDirectory(const std::string& path, int64_t mode) {
  SL_ASSIGN(Message request, InDirectory("MKDIR", path, "Directory"));
  return Make(request.Add("Mode", mode));
}

Status Metaserver::Rename(const std::string& from, const std::string& to) {
  SL_TRY(CheckPath(to));
  SL_ASSIGN(Message request, InDirectory("RENAME", from, "Old-name"));
  return Tell(request.Add("Old-path", from).Add("New-path", to).Add("Overwrite", 1));
}

Status Metaserver::Remove(const std::string& path) {
  SL_ASSIGN(Message request, InDirectory("REMOVE", path, "Filename"));
  return Tell(request.Add("Pathname", path));
}

Status Metaserver::RemoveDirectory(const std::string& path) {
  SL_ASSIGN(Message request, InDirectory("RMDIR", path, "Directory"));
  return Tell(request.Add("Pathname", path));
}

Status Metaserver::SetMode(int64_t file, int64_t mode) {
  return Tell(Message::Named("CHMOD").Add(kFileId, file).Add("Mode", mode));
}

Status Metaserver::SetTimes(const std::string& path, int64_t modified_micros,
                            int64_t accessed_micros) {
  SL_TRY(CheckPath(path));
  return Tell(Message::Named("SET_MTIME")
                  .Add("Pathname", path)
                  .Add("Mtime-sec", modified_micros / kMicrosPerSecond)
                  .Add("Mtime-usec", modified_micros % kMicrosPerSecond)
                  .Add("Atime", accessed_micros));
}

Status Metaserver::SetLength(int64_t file, uint64_t bytes) {
  return Tell(
      Message::Named("TRUNCATE").Add(kFileId, file).Add("Offset", static_cast<int64_t>(bytes)));
}

Result<Chunk> Metaserver::Allocate(int64_t file, uint64_t position) {
  SL_ASSIGN(
      const auto reply,
      connection_.Call(
          Message::Named("ALLOCATE").Add(kFileId, file).Add("Chunk-offset", OffsetOf(position))));
  Chunk chunk{position, reply.head.Number(kChunkId).value_or(-1),
              reply.head.Number(kChunkVersion).value_or(-1)};
  // The master is the first of them.
  Words words(reply.head.Text("Replicas").value_or(""));
  for (int64_t left = reply.head.Number("Num-replicas").value_or(0); left > 0 && words.ok();
       --left) {
    chunk.servers.push_back(words.Server());
  }
  if (!words.ok() || chunk.servers.empty() || chunk.id < 0 || chunk.version < 0) {
    return connection_.Malformed("ALLOCATE");
  }
  return chunk;
}

Status Metaserver::Invalidate(int64_t file, uint64_t position) {
  return Tell(Message::Named("ALLOCATE")
                  .Add(kFileId, file)
                  .Add("Chunk-offset", OffsetOf(position))
                  .Add("Invalidate-all", 1));
}

Result<Lease> Metaserver::LeaseToRead(int64_t chunk) {
  SL_ASSIGN(const auto reply,
            connection_.Call(Message::Named("LEASE_ACQUIRE").Add(kChunkId, chunk)));
  return Lease{chunk, reply.head.Number("Lease-id").value_or(-1)};
}

void Metaserver::GiveUp(const Lease& lease) {
  // One that stays runs out by itself.
  std::ignore = Tell(Message::Named("LEASE_RELINQUISH")
                         .Add(kChunkId, lease.chunk)
                         .Add("Lease-id", lease.id)
                         .Add("Lease-type", "READ_LEASE"));
}

Status Metaserver::AwaitStable(int64_t chunk, Millis patience) {
  // A lease for no time is none, and leaves the access time alone.
  return RetryWhileBusy(patience, [&] {
    return Tell(Message::Named("LEASE_ACQUIRE").Add(kChunkId, chunk).Add("Lease-timeout", 0));
  });
}

Status RetryWhileBusy(Millis patience, const std::function<Status()>& attempt) {
  const TimePoint deadline = Clock::now() + patience;
  for (Millis pause(1);; pause = std::min(2 * pause, Millis(500))) {
    Status outcome = attempt();
    if (outcome.ok() || outcome.error().code != ErrorCode::kBusy || Clock::now() >= deadline)
      return outcome;
    std::this_thread::sleep_for(pause);
  }
}

std::string DirectoryOf(const std::string& path) {
  return path.substr(0, std::max<size_t>(path.rfind('/'), 1));
}

std::string PathIn(const std::string& directory, std::string_view name) {
  return fmt::format("{}/{}", directory == "/" ? "" : directory, name);
}

}  // namespace stripeline::qfs
