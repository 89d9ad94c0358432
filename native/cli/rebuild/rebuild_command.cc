#include "cli/rebuild/rebuild_command.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/units.h"
#include "cli/common/block_words.h"
#include "cli/common/json_text.h"
#include "cli/common/output.h"
#include "cli/rebuild/rebuild.h"
#include "qfs/striping.h"
#include "store/checksum_file.h"

namespace stripeline::cli {
namespace {

struct Format {
  BlockFormat kind;
  uint64_t default_cell_bytes;
};

const std::map<std::string, Format>& Formats() {
  static const std::map<std::string, Format> formats = {{"hdfs", {BlockFormat::kHdfs, kMiB}},
                                                        {"qfs", {BlockFormat::kQfs, 64 * kKiB}},
                                                        {"ceph", {BlockFormat::kCeph, 4 * kKiB}}};
  return formats;
}

struct RebuildArguments {
  std::string format;
  std::string code;
  std::optional<uint64_t> cell_bytes;
  uint64_t group_bytes = 0;
  std::string out_folder;
  std::string checksum;
  std::optional<uint32_t> chunk_bytes;
  std::vector<std::string> chunks;
  std::vector<std::string> inputs;
  bool json = false;
};

const std::map<std::string, ChecksumLayout::Type>& ChecksumTypes() {
  static const std::map<std::string, ChecksumLayout::Type> types = {
      {"crc32", ChecksumLayout::Type::kCrc32},
      {"crc32c", ChecksumLayout::Type::kCrc32c},
      {"none", ChecksumLayout::Type::kNone}};
  return types;
}

Result<Stripe> QfsStripe(Code code, uint64_t cell_bytes, uint64_t group_bytes) {
  SL_ASSIGN(const qfs::Striping striping, qfs::Striping::Make(std::move(code), cell_bytes));
  if (group_bytes > striping.group_bytes()) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "a group of this code holds at most {} bytes; give only this group's part of "
                     "the file as --group-bytes",
                     striping.group_bytes());
  }
  return Stripe::Make(striping.code(), cell_bytes, group_bytes);
}

// Ceph pads an object to whole stripes.
Result<Stripe> CephStripe(Code code, uint64_t cell_bytes, uint64_t object_bytes) {
  if (!code.name().starts_with("jerasure") && !code.name().starts_with("isa")) {
    return MakeError(
        ErrorCode::kInvalidArgument,
        "--format ceph takes jerasure-K-M or isa-K-M, each with the technique reed_sol_van, not {}",
        code.name());
  }
  SL_TRY(Stripe::Make(code, cell_bytes, object_bytes));
  const uint64_t width = cell_bytes * code.data_units();
  return Stripe::Make(std::move(code), cell_bytes, (object_bytes + width - 1) / width * width);
}

Result<Stripe> ParseStripe(const RebuildArguments& arguments, const Format& format) {
  SL_ASSIGN(Code code, Code::Parse(arguments.code));
  const uint64_t cell_bytes =
      arguments.cell_bytes.value_or(code.policy_cell_bytes().value_or(format.default_cell_bytes));
  if (code.policy_cell_bytes().value_or(cell_bytes) != cell_bytes) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "--cell {} contradicts the policy {}; leave --cell out, or use --code {}",
                     cell_bytes, arguments.code, code.name());
  }
  const auto make = format.kind == BlockFormat::kQfs    ? QfsStripe
                    : format.kind == BlockFormat::kCeph ? CephStripe
                                                        : Stripe::Make;
  return make(std::move(code), cell_bytes, arguments.group_bytes);
}

Result<RebuildRequest> ParseRequest(const RebuildArguments& arguments) {
  const Format& format = Formats().at(arguments.format);
  if (format.kind != BlockFormat::kHdfs && (!arguments.checksum.empty() || arguments.chunk_bytes)) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "--checksum and --checksum-chunk are for --format hdfs");
  }
  if (format.kind != BlockFormat::kQfs && !arguments.chunks.empty()) {
    return MakeError(ErrorCode::kInvalidArgument, "--chunk is for --format qfs");
  }
  if (arguments.out_folder.empty()) {
    return MakeError(ErrorCode::kInvalidArgument, "--out is empty; name a folder");
  }
  SL_ASSIGN(Stripe stripe, ParseStripe(arguments, format));
  RebuildRequest request{.stripe = std::move(stripe),
                         .format = format.kind,
                         .out_folder = arguments.out_folder,
                         .chunk_bytes = arguments.chunk_bytes};
  SL_ASSIGN(request.input_paths, ParseInputs(arguments.inputs, request.stripe.code()));
  SL_ASSIGN(request.chunk_names, ParseChunkNames(arguments.chunks));
  if (!arguments.checksum.empty()) request.checksum_type = ChecksumTypes().at(arguments.checksum);
  return request;
}

nlohmann::json ToJson(const RebuildReport& report) {
  nlohmann::json rebuilt = nlohmann::json::array();
  for (const RebuiltBlock& block : report.rebuilt) {
    rebuilt.push_back({{"index", block.index}, {"path", block.path}, {"bytes", block.bytes}});
    if (!block.companion_path.empty()) rebuilt.back()["companion_path"] = block.companion_path;
  }
  return {{"rebuilt", rebuilt},
          {"sources", report.sources},
          {"spares", report.spares},
          {"without_checksums", report.without_checksums}};
}

std::string ToText(const RebuildReport& report) {
  std::string text = report.rebuilt.empty() ? "No block is missing.\n" : "";
  for (const RebuiltBlock& block : report.rebuilt) {
    text +=
        fmt::format("Rebuilt block {}: {} ({} bytes){}{}\n", block.index, block.path, block.bytes,
                    block.companion_path.empty() ? "" : " and ", block.companion_path);
  }
  if (report.spares.empty()) {
    text += "There was no spare input to check the others against.\n";
  } else {
    text += fmt::format("The spare inputs ({}) agree.\n", fmt::join(report.spares, ", "));
  }
  if (!report.without_checksums.empty()) {
    text += fmt::format("Inputs with no stored checksums: {}.\n",
                        fmt::join(report.without_checksums, ", "));
  }
  return text;
}

int Run(const RebuildArguments& arguments) {
  const Result<RebuildRequest> request = ParseRequest(arguments);
  if (!request.ok()) return Fail(kExitUsage, request.error().message, arguments.json);
  const Result<RebuildReport> report = Rebuild(*request);
  if (!report.ok()) return Fail(kExitFailure, report.error().message, arguments.json);
  return Print(arguments.json ? JsonText(ToJson(*report)) : ToText(*report), kExitSuccess);
}

}  // namespace

void AddRebuildCommand(CLI::App& app, int& exit_status) {
  const auto arguments = std::make_shared<RebuildArguments>();
  const CLI::Validator size(
      [](std::string& text) {
        const std::optional<uint64_t> bytes = ParseBytes(text);
        if (!bytes) return fmt::format("\"{}\" is not a size, such as 4096 or 64KiB", text);
        text = std::to_string(*bytes);
        return std::string();
      },
      "SIZE");
  CLI::App& command = *app.add_subcommand(
      "rebuild", "Rebuild a group's missing blocks from files, with no cluster");
  command.add_option("--format", arguments->format, "The files' format")
      ->transform(CLI::IsMember(Formats(), CLI::ignore_case))
      ->required();
  command
      .add_option("--code", arguments->code, "Such as rs-6-3, RS-6-3-1024k, qcrs-6-3 or isa-4-2")
      ->required();
  command
      .add_option(
          "--cell", arguments->cell_bytes,
          "The cell size; the policy's, or 1 MiB for hdfs, 64 KiB for qfs and 4 KiB for ceph")
      ->transform(size);
  command.add_option("--group-bytes", arguments->group_bytes, "The group's data, without parity")
      ->transform(size)
      ->required();
  command
      .add_option("--out", arguments->out_folder,
                  "Creates or replaces DIR/INDEX, and for hdfs its .meta")
      ->type_name("DIR")
      ->required();
  command.add_option("--checksum", arguments->checksum, "For the output; the inputs' or crc32c")
      ->transform(CLI::IsMember(ChecksumTypes(), CLI::ignore_case));
  command.add_option("--checksum-chunk", arguments->chunk_bytes, "In bytes; the inputs' or 512")
      ->check(CLI::Range(uint32_t{1}, kMaxChunkBytes));
  command.add_option("--chunk", arguments->chunks, "Also writes this one as a QFS chunk file")
      ->type_name("INDEX=ID.VERSION")
      ->allow_extra_args(false);
  command.add_flag("--json", arguments->json, "Print the result as one JSON object");
  command.add_option("inputs", arguments->inputs, "The surviving blocks, counted from 0")
      ->type_name("INDEX=FILE")
      ->required();
  command.callback([arguments, &exit_status] { exit_status = Run(*arguments); });
}

}  // namespace stripeline::cli
