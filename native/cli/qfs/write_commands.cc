#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <nlohmann/json.hpp>

#include "base/contains.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/common/json_text.h"
#include "cli/common/output.h"
#include "cli/qfs/commands.h"
#include "cli/qfs/heartbeat.h"
#include "cli/qfs/location.h"
#include "cli/qfs/overwrite.h"
#include "qfs/saved_name.h"

namespace stripeline::cli {
namespace {

constexpr uint64_t kMaxQfsWriteBytes = kGiB;

// It stops one byte past `limit`.
Result<std::vector<uint8_t>> ReadStandardInput(uint64_t limit) {
  std::vector<uint8_t> input;
  std::vector<uint8_t> piece(64 * kKiB);
  while (input.size() <= limit) {
    const ssize_t count =
        ::read(STDIN_FILENO, piece.data(), std::min(piece.size(), limit + 1 - input.size()));
    if (count == 0) break;
    if (count < 0 && errno != EINTR)
      return ErrnoError(ErrorCode::kDisk, "cannot read standard input");
    if (count > 0) input.insert(input.end(), piece.begin(), piece.begin() + count);
  }
  return input;
}

// The input is taken whole first, so that one which is too long changes nothing.
Result<uint64_t> WriteFromInput(const QfsLocation& location, uint64_t offset) {
  SL_ASSIGN(QfsOverwriter overwriter, QfsOverwriter::Make(location.metaserver));
  SL_TRY(overwriter.Open(location.path));
  SL_ASSIGN(const std::vector<uint8_t> input, ReadStandardInput(kMaxQfsWriteBytes));
  if (input.size() > kMaxQfsWriteBytes) {
    return MakeError(ErrorCode::kInvalidArgument, "a write has at most {}; split it",
                     FormatBytes(kMaxQfsWriteBytes));
  }
  SL_ASSIGN(const qfs::Attributes file, overwriter.Open(location.path));
  const auto file_bytes = static_cast<uint64_t>(file.bytes);
  if (offset > file_bytes || input.size() > file_bytes - offset) {
    return MakeError(ErrorCode::kOutOfRange,
                     "the write passes the end of the file, which has {} bytes; QFS cannot append "
                     "to it, so write a new file",
                     file_bytes);
  }
  SL_TRY(overwriter.Write(file, offset, input));
  return input.size();
}

struct PendingWrite {
  std::string lock_path;
  uint64_t group = 0;
  std::string path;
  std::optional<qfs::Attributes> file;  // Nothing if it has been removed.
};

// Those of files at or under `top`, and those of removed files that this user may clear away.
Result<std::vector<PendingWrite>> FindPendingWrites(qfs::Metaserver& metaserver,
                                                    const std::string& top) {
  SL_TRY(metaserver.Lookup(top));
  SL_ASSIGN(const std::optional<qfs::Attributes> directory, metaserver.Find(qfs::kSavedDirectory));
  std::vector<PendingWrite> found;
  if (!directory) return found;
  SL_ASSIGN(const std::vector<std::string> names, metaserver.List(directory->id));
  for (const std::string& name : names) {
    const std::optional<qfs::SavedName> saved = qfs::ParseSavedName(name);
    if (!saved) continue;
    PendingWrite pending{qfs::PathIn(qfs::kSavedDirectory, name), saved->group};
    const Result<std::string> path = metaserver.PathOf(saved->file);
    if (path.ok() && (*path == top || path->starts_with(qfs::PathIn(top, "")))) {
      pending.path = *path;
      SL_ASSIGN(pending.file, metaserver.Lookup(*path));
      if (pending.file.value().id == saved->file) found.push_back(std::move(pending));
    } else if (!path.ok() && path.error().code == ErrorCode::kNotFound) {
      SL_ASSIGN(const std::optional<qfs::Attributes> lock, metaserver.Find(pending.lock_path));
      if (lock && (::geteuid() == 0 || lock->user == ::geteuid()))
        found.push_back(std::move(pending));
    } else if (!path.ok() && path.error().code != ErrorCode::kWrongRole) {
      return path.error();
    }
  }
  return found;
}

Result<nlohmann::json> CommitUnder(const QfsLocation& top, bool recover) {
  SL_ASSIGN(QfsOverwriter overwriter, QfsOverwriter::Make(top.metaserver));
  SL_ASSIGN(const std::vector<PendingWrite> writes,
            FindPendingWrites(overwriter.metaserver(), top.path));
  std::vector<std::string> ours(writes.size());
  std::ranges::transform(writes, ours.begin(), &PendingWrite::lock_path);
  if (!recover) {
    SL_ASSIGN(ours, FindAbandoned(overwriter.metaserver(), ours));
  }
  nlohmann::json report = {{"committed", nlohmann::json::array()},
                           {"failed", nlohmann::json::array()}};
  uint64_t orphans = 0;
  for (const PendingWrite& pending : writes) {
    SL_ASSIGN(const std::optional<qfs::Attributes> lock,
              overwriter.metaserver().Find(pending.lock_path));
    if (!lock) continue;
    const Result<uint64_t> bytes =
        Contains(ours, pending.lock_path)
            ? overwriter.Finish(pending.lock_path, pending.file ? &*pending.file : nullptr,
                                pending.group)
            : MakeError(ErrorCode::kBusy, "its writer is alive; wait, or give --recover");
    const std::string path =
        QfsLocation{top.metaserver, pending.file ? pending.path : pending.lock_path}.ToString();
    if (!bytes.ok()) {
      report["failed"].push_back({{"path", path}, {"reason", bytes.error().message}});
    } else if (*bytes > 0) {
      report["committed"].push_back({{"path", path}, {"overwritten_bytes", *bytes}});
    } else {
      ++orphans;
    }
  }
  report["orphans_removed"] = orphans;
  return report;
}

}  // namespace

int RunQfsWrite(const CLI::App& command) {
  const bool json = command.count("--json") > 0;
  const Result<QfsLocation> location = QfsLocation::Parse(command["PATH"]->as<std::string>());
  if (!location.ok()) return Fail(kExitUsage, location.error().message, json);
  const auto typed = command["--offset"]->as<std::string>();
  const std::optional<uint64_t> offset = ParseBytes(typed);
  if (!offset) {
    return Fail(kExitUsage,
                fmt::format("--offset is \"{}\", but must be a size such as 4096 or 3MiB", typed),
                json);
  }
  const Result<uint64_t> bytes = WriteFromInput(*location, *offset);
  if (!bytes.ok())
    return Fail(kExitFailure, bytes.error().Within(location->ToString()).message, json);
  return Print(
      json ? JsonText({{"path", location->ToString()}, {"offset", *offset}, {"bytes", *bytes}})
           : fmt::format("Wrote {}.\n", FormatBytes(*bytes)),
      kExitSuccess);
}

int RunQfsCommit(const CLI::App& command) {
  const bool json = command.count("--json") > 0;
  const Result<QfsLocation> top = QfsLocation::Parse(command["PATH"]->as<std::string>());
  if (!top.ok()) return Fail(kExitUsage, top.error().message, json);
  const Result<nlohmann::json> report = CommitUnder(*top, command.count("--recover") > 0);
  if (!report.ok()) return Fail(kExitFailure, report.error().Within(top->ToString()).message, json);
  for (const nlohmann::json& failure : report->at("failed")) {
    Fail(kExitFailure, failure.value("path", "") + ": " + failure.value("reason", ""),
         /*json=*/false);
  }
  return Print(json ? JsonText(*report)
                    : fmt::format("In all, committed {}, failed {}, and removed {} orphans.\n",
                                  report->at("committed").size(), report->at("failed").size(),
                                  report->value("orphans_removed", 0)),
               report->at("failed").empty() ? kExitSuccess : kExitFailure);
}

}  // namespace stripeline::cli
