#include "cli/qfs/archive_options.h"

#include <CLI/CLI.hpp>

#include "base/units.h"

namespace stripeline::cli {
namespace {

// HDFS's rs-K-M stands for QFS's own code of that shape.
Result<qfs::Striping> StripingOfPolicy(const std::string& policy) {
  SL_ASSIGN(Code code, Code::Parse(policy));
  const uint64_t cell_bytes = code.policy_cell_bytes().value_or(kQfsChecksumBlockBytes);
  if (cell_bytes < kQfsChecksumBlockBytes) {
    return MakeError(ErrorCode::kInvalidArgument, "the policy's cell must be at least 64k");
  }
  if (code.name().starts_with("rs-")) {
    SL_ASSIGN(code, qfs::CodeOfShape(code.data_units(), code.parity_units()));
  }
  return qfs::Striping::Make(std::move(code), cell_bytes);
}

template <typename Value>
Status ReadOption(const CLI::App& command, const char* name,
                  std::optional<Value> (*parse)(std::string_view), const char* example,
                  Value& value) {
  if (command.count(name) == 0) return {};
  const auto typed = command[name]->as<std::string>();
  const std::optional<Value> parsed = parse(typed);
  if (!parsed)
    return MakeError(ErrorCode::kInvalidArgument, "{} is \"{}\", but must be such as {}", name,
                     typed, example);
  value = *parsed;
  return {};
}

}  // namespace

Result<QfsArchiveOptions> QfsArchiveOptions::Read(const CLI::App& command) {
  for (const char* name : {"--files-from", "--to", "--namenode-calls", "--jobs", "--keytab",
                           "--principal", "--in-place", "--few-nodes"}) {
    if (command.count(name) > 0)
      return MakeError(ErrorCode::kInvalidArgument, "{} is only for HDFS", name);
  }
  SL_ASSIGN(qfs::Striping striping, StripingOfPolicy(command["--policy"]->as<std::string>()));
  QfsArchiveOptions options{.striping = std::move(striping),
                            .exclusions = command["--exclude"]->results(),
                            .dry_run = command.count("--dry-run") > 0,
                            .yes = command.count("--yes") > 0,
                            .quiet = command.count("--quiet") > 0,
                            .json = command.count("--json") > 0};
  for (const std::string& typed : command["PATH"]->results()) {
    SL_ASSIGN(QfsLocation location, QfsLocation::Parse(typed));
    if (!options.paths.empty() && location.metaserver.ToString() != options.metaserver.ToString()) {
      return MakeError(ErrorCode::kInvalidArgument, "all paths must name one metaserver");
    }
    options.metaserver = location.metaserver;
    options.paths.push_back(std::move(location.path));
  }
  SL_TRY(ReadOption(command, "--min-size", ParseBytes, "64MiB", options.min_bytes));
  SL_TRY(ReadOption(command, "--bandwidth", ParseBytes, "50MB", options.bytes_per_second));
  SL_TRY(ReadOption(command, "--older-than", ParseDuration, "7d or 0", options.min_age));
  SL_TRY(ReadOption(command, "--deadline", ParseDuration, "6h", options.deadline));
  return options;
}

}  // namespace stripeline::cli
