#include "cli/qfs/archive_scan.h"

#include <fnmatch.h>

#include <set>

#include "base/units.h"

namespace stripeline::cli {
namespace {

constexpr size_t kMaxScannedPaths = 1'000'000;

class QfsScanner {
 public:
  QfsScanner(qfs::Metaserver& metaserver, const QfsArchiveOptions& options,
             QfsArchiveReport& report)
      : metaserver_(metaserver), options_(options), report_(report) {}

  Result<QfsScan> Run() && {
    SL_TRY(metaserver_.Lookup("/"));
    waiting_.assign(options_.paths.rbegin(), options_.paths.rend());
    while (!waiting_.empty()) {
      const std::string path = std::move(waiting_.back());
      waiting_.pop_back();
      if (!seen_.insert(path).second) continue;
      if (seen_.size() > kMaxScannedPaths) {
        return MakeError(ErrorCode::kInvalidArgument,
                         "a job on QFS takes {} files; give it fewer directories",
                         kMaxScannedPaths);
      }
      if (const Status visited = Visit(path); !visited.ok()) report_.Failed(path, visited.error());
    }
    return std::move(scan_);
  }

 private:
  Status Skip(const std::string& path, const char* code, const std::string& reason) {
    report_.Skipped(path, code, reason);
    return {};
  }

  Status Visit(const std::string& path) {
    const std::string name = path.substr(path.rfind('/') + 1);
    if (name.starts_with(".stripeline-") || path == "/dumpster")
      return Skip(path, "own", "it belongs to Stripeline or to QFS");
    for (const std::string& glob : options_.exclusions) {
      const std::string& subject = glob.find('/') == std::string::npos ? name : path;
      // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the locale.
      if (::fnmatch(glob.c_str(), subject.c_str(), 0) == 0)
        return Skip(path, "excluded", "it matches " + glob);
    }
    SL_ASSIGN(qfs::Attributes file, metaserver_.Lookup(path));
    if (!file.is_directory) return VisitFile(path, std::move(file));
    SL_ASSIGN(const std::vector<std::string> children, ChildrenOf(path, file.id));
    waiting_.insert(waiting_.end(), children.rbegin(), children.rend());
    return {};
  }

  // It notes the drafts, and leaves them out.
  Result<std::vector<std::string>> ChildrenOf(const std::string& directory, int64_t id) {
    SL_ASSIGN(std::vector<std::string> names, metaserver_.List(id));
    std::ranges::sort(names);
    const bool is_first_look = listed_.insert(directory).second;
    std::vector<std::string> children;
    for (const std::string& name : names) {
      if (!name.starts_with(kQfsDraftPrefix)) {
        children.push_back(qfs::PathIn(directory, name));
      } else if (is_first_look) {
        scan_.drafts.push_back(qfs::PathIn(directory, name));
      }
    }
    return children;
  }

  Status VisitFile(const std::string& path, qfs::Attributes file) {
    if (const std::string directory = qfs::DirectoryOf(path); !listed_.contains(directory)) {
      SL_ASSIGN(const qfs::Attributes parent, metaserver_.Lookup(directory));
      SL_TRY(ChildrenOf(directory, parent.id));
    }
    const Millis age(UnixMillis() - std::max(file.modified_micros, file.accessed_micros) / 1000);
    if (file.is_link) return Skip(path, "link", "it is a symbolic link");
    if (file.is_striped) return Skip(path, "already_coded", "it is striped already");
    if (file.replication == 0) return Skip(path, "storage_policy", "it is in an object store");
    if (file.bytes < 0) return Skip(path, "open", "it is open for writing");
    if (static_cast<uint64_t>(file.bytes) < options_.min_bytes) {
      return Skip(path, "too_small",
                  "it is under --min-size, which is " + FormatBytes(options_.min_bytes));
    }
    if (options_.min_age > Millis(0) && age < options_.min_age) {
      return Skip(path, "too_recent",
                  "it was used within --older-than, which is " + FormatDuration(options_.min_age));
    }
    Result<QfsSource> source = QfsSource::Inspect(metaserver_, path, std::move(file));
    if (!source.ok()) {
      if (source.error().code == ErrorCode::kBusy)
        return Skip(path, "open", "it is open for writing");
      if (source.error().code == ErrorCode::kInvalidArgument)
        return Skip(path, "sparse", source.error().message);
      return source.error();
    }
    QfsTotals change;
    change.Add(*source, options_.striping);
    if (change.bytes_after >= change.bytes_before) {
      return Skip(path, "would_not_shrink",
                  fmt::format("it would take {} bytes on disk, and takes {}", change.bytes_after,
                              change.bytes_before));
    }
    scan_.sources.push_back(*std::move(source));
    return {};
  }

  qfs::Metaserver& metaserver_;
  const QfsArchiveOptions& options_;
  QfsArchiveReport& report_;
  std::vector<std::string> waiting_;
  std::set<std::string> seen_;
  std::set<std::string> listed_;
  QfsScan scan_;
};

}  // namespace

Result<QfsScan> ScanForArchival(qfs::Metaserver& metaserver, const QfsArchiveOptions& options,
                                QfsArchiveReport& report) {
  return QfsScanner(metaserver, options, report).Run();
}

}  // namespace stripeline::cli
