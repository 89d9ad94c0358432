// Turns one replicated QFS file into one with parity.
#pragma once

#include <map>

#include "base/crash_point.h"
#include "client/reads/reader.h"
#include "qfs/metaserver.h"

namespace stripeline::cli {

inline constexpr std::string_view kQfsDraftPrefix = ".stripeline-v1-swap-";

struct QfsSource {
  std::string path;
  qfs::Attributes file;
  std::vector<qfs::Chunk> chunks;

  // kBusy while it is being written. kInvalidArgument if it has holes or short chunks.
  static Result<QfsSource> Inspect(qfs::Metaserver& metaserver, std::string path,
                                   qfs::Attributes file);
  uint64_t ChunkBytes(const qfs::Chunk& chunk) const;
};

class QfsConverter {
 public:
  struct Plan {
    qfs::Striping striping;
    uint64_t bytes_per_second = 0;
    std::map<std::string, std::string> helpers;  // Where each chunkserver's takes calls.
  };

  static Result<std::unique_ptr<QfsConverter>> Make(qfs::Metaserver& metaserver, Plan plan,
                                                    TlsPtr tls);
  QfsConverter(qfs::Metaserver& metaserver, Plan plan, TlsPtr tls, CrashPoint crash);

  // The path has the whole content at every moment. kDisputed if the source has changed.
  Status Convert(const QfsSource& source);

 private:
  Status ConvertOnce(const QfsSource& source);
  Status Fill(const QfsSource& source, const std::string& draft, int64_t id);
  Status EncodeGroup(const QfsSource& source, int64_t draft, uint64_t group);
  Status VerifyGroup(const QfsSource& source, int64_t draft, uint64_t group);
  Status Swap(const QfsSource& source, const std::string& draft, int64_t id);
  std::span<const qfs::Chunk> SourcesOf(const QfsSource& source, uint64_t group) const;

  qfs::Metaserver& metaserver_;
  const Plan plan_;
  client::Reader helpers_;
  CrashPoint crash_;
};

}  // namespace stripeline::cli
