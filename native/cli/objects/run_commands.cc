#include "cli/objects/run_commands.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "base/text.h"
#include "base/units.h"
#include "cli/common/output.h"
#include "cli/hadoop/hadoop_tool.h"
#include "cli/objects/cat.h"
#include "cli/objects/get.h"
#include "cli/objects/object_output.h"
#include "cli/rebuild/output_file.h"
#include "plan/repair.h"

namespace stripeline::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStandardStream = "-";

using Output = Result<std::string>;

// `usage` says whether the arguments are right.
int RunOnObjects(const ClusterArguments& cluster, const Status& usage,
                 const std::function<Output(Catalogue&)>& run) {
  if (!usage.ok()) return Fail(kExitUsage, usage.error().message, cluster.json);
  return RunOnCluster(cluster, [&](const rpc::CoordinatorAddress& coordinator) -> Output {
    SL_ASSIGN(Helpers helpers, LiveHelpers(coordinator));
    Catalogue catalogue(std::move(helpers));
    return run(catalogue);
  });
}

Result<uint64_t> ParseSize(std::string_view option, const std::string& text) {
  if (const std::optional<uint64_t> bytes = ParseBytes(text)) return *bytes;
  return MakeError(ErrorCode::kInvalidArgument,
                   "{} \"{:.64}\" is no size; write, for example, 8MiB", option, text);
}

Result<ByteRange> ParseRange(const ObjectArguments& arguments) {
  ByteRange range;
  SL_ASSIGN(range.offset, ParseSize("--offset", arguments.offset));
  if (arguments.length) {
    SL_ASSIGN(range.bytes, ParseSize("--length", *arguments.length));
  }
  return range;
}

Error CatFromHdfs(const std::string& path, const ByteRange& range) {
  std::vector<std::string> words{path, std::to_string(range.offset)};
  if (range.bytes) words.push_back(std::to_string(*range.bytes));
  return RunHadoopTool("io.stripeline.hdfs.client.Cat", words);
}

Result<Layout> ParseLayout(const ObjectArguments& arguments) {
  SL_ASSIGN(Code code, Code::Parse(arguments.code));
  SL_ASSIGN(const uint64_t block_bytes, ParseSize("--block-size", arguments.block_size));
  const uint64_t cell_bytes = code.policy_cell_bytes().value_or(std::min(kMiB, block_bytes));
  Result<Layout> layout = Layout::Make(std::move(code), cell_bytes, block_bytes);
  if (!layout.ok()) return layout.error().Within("--block-size");
  return layout;
}

// An invalid descriptor stands for standard input.
Result<Fd> OpenInput(const std::string& path) {
  if (path == kStandardStream) return Fd();
  if (std::error_code ignored; fs::is_directory(path, ignored)) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "{} is a folder; pack it, as in `tar c FOLDER | stripeline put - NAME`", path);
  }
  return OpenFile(path, O_RDONLY);
}

// /dev/stdout may lead to a file that the shell is appending to, which must not be replaced.
bool IsStandardOutput(const std::string& path) {
  return path == kStandardStream || path == "/dev/stdout" || path == "/dev/fd/1";
}

// A regular file gets its name only when it is whole. A device or pipe is written as it is.
Result<uint64_t> GetInto(const std::string& path, Catalogue& catalogue,
                         const wire::Manifest& manifest) {
  if (IsStandardOutput(path)) return Get(catalogue, manifest, STDOUT_FILENO);
  std::error_code error;
  const fs::file_status existing = fs::status(path, error);
  if (fs::exists(existing) && !fs::is_regular_file(existing)) {
    SL_ASSIGN(const Fd device, OpenFile(path, O_WRONLY));
    return Get(catalogue, manifest, device.get());
  }
  const fs::path target = fs::weakly_canonical(fs::current_path(error) / path, error);
  if (error || path.empty() || !fs::is_directory(target.parent_path(), error)) {
    return MakeError(ErrorCode::kNotFound,
                     "cannot create \"{}\"; name a file in a folder that exists", path);
  }
  SL_ASSIGN(const std::unique_ptr<OutputFile> output, OutputFile::Create(target));
  SL_ASSIGN(const Fd file, output->Share());
  const auto mode = static_cast<mode_t>(existing.permissions() & fs::perms::all);
  if (fs::exists(existing) && ::fchmod(file.get(), mode) != 0) {
    return ErrnoError(ErrorCode::kDisk, "cannot keep its permissions").Within(path);
  }
  SL_ASSIGN(const uint64_t decoded_blocks, Get(catalogue, manifest, file.get()));
  SL_TRY(SyncFile(file));
  SL_TRY(output->Install());
  output->Keep();
  SL_TRY(SyncDirectory(target.parent_path()));
  return decoded_blocks;
}

Status ValidateRepair(const std::vector<std::string>& names, const std::string& scheme) {
  for (const std::string& name : names) SL_TRY(ValidateName(name));
  const std::vector<std::string>& known = RepairSchemes();
  if (scheme.empty() || std::count(known.begin(), known.end(), scheme) > 0) return {};
  return MakeError(ErrorCode::kInvalidArgument, "the scheme \"{:.64}\" is unknown; use one of {}",
                   scheme, fmt::join(known, ", "));
}

// Objects by name and id. The id is empty for a name that nothing bears.
using Selection = std::set<std::pair<std::string, std::string>>;

Result<Selection> Select(Catalogue& catalogue, const std::vector<std::string>& names) {
  Selection selection;
  if (names.empty()) {
    SL_ASSIGN(const std::vector<wire::Manifest> all, catalogue.List());
    for (const wire::Manifest& each : all) selection.emplace(each.name(), ObjectIdText(each.id()));
  }
  for (const std::string& name : names) {
    SL_ASSIGN(const std::vector<Catalogue::Entry> entries, catalogue.FindAll(name));
    if (entries.empty()) selection.emplace(name, "");
    for (const auto& entry : entries) selection.emplace(name, ObjectIdText(entry.manifest.id()));
  }
  return selection;
}

// One object's trouble does not keep the others from being repaired.
RepairReport RepairOne(Catalogue& catalogue, const std::string& name, const std::string& id,
                       const std::string& scheme) {
  const Result<Catalogue::Entry> entry = catalogue.Find(name, id);
  Result<RepairReport> report = entry.ok() ? Repair(catalogue, *entry, scheme) : entry.error();
  return report.ok() ? *std::move(report) : RepairReport{.failures = {report.error().message}};
}

}  // namespace

int RunPut(const ClusterArguments& cluster, const ObjectArguments& arguments) {
  const Result<Layout> layout = ParseLayout(arguments);
  const Status usage = layout.ok() ? ValidateName(arguments.name) : layout.error();
  return RunOnObjects(cluster, usage, [&](Catalogue& catalogue) -> Output {
    SL_ASSIGN(const Fd file, OpenInput(arguments.file));
    SL_ASSIGN(const PutReport report,
              Put(catalogue, arguments.name, *layout, file.valid() ? file.get() : STDIN_FILENO));
    return PutOutput(report, cluster.json);
  });
}

int RunGet(const ClusterArguments& cluster, const ObjectArguments& arguments) {
  if (cluster.json && IsStandardOutput(arguments.file)) {
    return Fail(kExitUsage, "--json takes standard output, so name a FILE for the object", true);
  }
  return RunOnObjects(cluster, ValidateName(arguments.name), [&](Catalogue& catalogue) -> Output {
    SL_ASSIGN(const Catalogue::Entry entry, catalogue.Find(arguments.name, arguments.id));
    SL_ASSIGN(const uint64_t decoded_blocks, GetInto(arguments.file, catalogue, entry.manifest));
    if (decoded_blocks > 0) Warn("some blocks had to be decoded; run `stripeline repair`");
    return GetOutput(entry.manifest, decoded_blocks, cluster.json);
  });
}

int RunCat(const ClusterArguments& cluster, const ObjectArguments& arguments) {
  const Result<ByteRange> range = ParseRange(arguments);
  if (range.ok() && LowerCase(arguments.name).starts_with("hdfs://")) {
    return Fail(kExitFailure, CatFromHdfs(arguments.name, *range).message, /*json=*/false);
  }
  const Status usage = range.ok() ? ValidateName(arguments.name) : range.error();
  return RunOnObjects(cluster, usage, [&](Catalogue& catalogue) -> Output {
    SL_ASSIGN(const Catalogue::Entry entry, catalogue.Find(arguments.name, arguments.id));
    SL_TRY(Cat(catalogue, entry.manifest, *range, cluster.tls, STDOUT_FILENO));
    return std::string();
  });
}

int RunRepair(const ClusterArguments& cluster, const ObjectArguments& arguments) {
  const std::string scheme = LowerCase(arguments.scheme);
  std::string first_failure;
  const auto run = [&](Catalogue& catalogue) -> Output {
    SL_ASSIGN(const Selection selection, Select(catalogue, arguments.names));
    std::vector<RepairedObject> objects;
    for (const auto& [name, id] : selection) {
      objects.push_back({name, RepairOne(catalogue, name, id, scheme)});
      const std::vector<std::string>& failures = objects.back().report.failures;
      if (first_failure.empty() && !failures.empty()) {
        first_failure = fmt::format("{}: {}", name, failures.front());
      }
    }
    return RepairOutput(objects, first_failure, cluster.json);
  };
  const int exit_status = RunOnObjects(cluster, ValidateRepair(arguments.names, scheme), run);
  // The report is on standard output already.
  return first_failure.empty() ? exit_status : Fail(kExitFailure, first_failure, /*json=*/false);
}

int RunList(const ClusterArguments& cluster, const ObjectArguments& /*arguments*/) {
  return RunOnObjects(cluster, {}, [&](Catalogue& catalogue) -> Output {
    SL_ASSIGN(const std::vector<wire::Manifest> manifests, catalogue.List());
    return ListOutput(manifests, cluster.json);
  });
}

int RunRemove(const ClusterArguments& cluster, const ObjectArguments& arguments) {
  return RunOnObjects(cluster, ValidateName(arguments.name), [&](Catalogue& catalogue) -> Output {
    SL_ASSIGN(const Catalogue::Entry entry, catalogue.Find(arguments.name, arguments.id));
    SL_TRY(catalogue.Remove(entry.manifest));
    return RemoveOutput(entry.manifest, cluster.json);
  });
}

}  // namespace stripeline::cli
