#include "cli/qfs/archive_report.h"

#include <iostream>

#include "base/text.h"
#include "cli/common/json_text.h"
#include "cli/common/output.h"

namespace stripeline::cli {
namespace {

// Finish finds out whether it was written.
void SayLine(const std::string& line) { std::cout << Printable(line) << '\n' << std::flush; }

}  // namespace

void QfsTotals::Add(const QfsSource& source, const qfs::Striping& striping) {
  ++files;
  data_bytes += source.file.bytes;
  for (const qfs::Chunk& chunk : source.chunks) {
    chunks_before += chunk.servers.size();
    bytes_before += chunk.servers.size() * (kQfsHeaderBytes + source.ChunkBytes(chunk));
  }
  for (uint64_t group = 0;; ++group) {
    const Result<Stripe> stripe = striping.StripeOf(group, source.file.bytes);
    if (!stripe.ok()) return;
    for (int index = 0; index < striping.code().units(); ++index) {
      if (!stripe->Stores(index)) continue;
      ++chunks_after;
      bytes_after += kQfsHeaderBytes + stripe->BlockBytes(index);
    }
  }
}

std::string QfsTotals::Describe() const {
  const auto mebibytes = [](uint64_t bytes) { return static_cast<double>(bytes) / kMiB; };
  return fmt::format("{} {}, from {:.1f} MiB on disk to {:.1f} MiB.", files,
                     files == 1 ? "file" : "files", mebibytes(bytes_before),
                     mebibytes(bytes_after));
}

void QfsArchiveReport::Archived(const QfsSource& source) {
  totals_.Add(source, options_.striping);
  archived_.push_back({{"path", Named(source.path)}});
  if (!options_.json && !options_.quiet) SayLine(fmt::format("{} {}", verb(), Named(source.path)));
}

void QfsArchiveReport::Skipped(const std::string& path, const char* code,
                               const std::string& reason) {
  skipped_.push_back({{"path", Named(path)}, {"reason", reason}, {"code", code}});
  if (!options_.json && !options_.quiet)
    SayLine(fmt::format("skipped {}: {}", Named(path), reason));
}

void QfsArchiveReport::Failed(const std::string& path, const Error& error) {
  failed_.push_back({{"path", Named(path)}, {"reason", error.message}});
  if (!options_.json) SayLine(fmt::format("failed {}: {}", Named(path), error.message));
}

int QfsArchiveReport::Finish(const Status& outcome) const {
  std::string last;
  if (options_.json) {
    nlohmann::json report = {{"dry_run", options_.dry_run},
                             {"archived", archived_},
                             {"skipped", skipped_},
                             {"failed", failed_}};
    report["summary"] = {{"files", totals_.files},
                         {"data_bytes", totals_.data_bytes},
                         {"bytes_before", totals_.bytes_before},
                         {"bytes_after", totals_.bytes_after},
                         {"saved_bytes", totals_.bytes_before - totals_.bytes_after},
                         {"blocks_before", totals_.chunks_before},
                         {"blocks_after", totals_.chunks_after}};
    if (!outcome.ok()) report["error"] = outcome.error().message;
    last = JsonText(report);
  } else if (outcome.ok()) {
    last = fmt::format("In all, {} {} Skipped {}, failed {}.\n", verb(), totals_.Describe(),
                       skipped_.size(), failed_.size());
  }
  const int exit_status = Print(last, failed_.empty() ? kExitSuccess : kExitFailure);
  return outcome.ok() ? exit_status : Fail(kExitFailure, outcome.error().message, /*json=*/false);
}

}  // namespace stripeline::cli
