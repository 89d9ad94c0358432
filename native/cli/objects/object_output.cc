#include "cli/objects/object_output.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/common/json_text.h"

namespace stripeline::cli {
namespace {

using Json = nlohmann::json;

std::string StoredAt(const wire::Manifest& manifest) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(manifest.stored_unix_ms() / 1000));
}

Json Describe(const wire::Manifest& manifest) {
  return {{"name", manifest.name()},
          {"id", ObjectIdText(manifest.id())},
          {"bytes", manifest.bytes()},
          {"code", manifest.code()},
          {"crc32c", fmt::format("{:08x}", manifest.crc32c())},
          {"stored", StoredAt(manifest)}};
}

Json Describe(const RepairedObject& object) {
  Json rebuilt = Json::array();
  for (const RepairReport::Rebuilt& block : object.report.rebuilt) {
    rebuilt.push_back({{"group", block.group},
                       {"index", block.index},
                       {"helper", block.helper},
                       {"sources", block.sources},
                       {"spares", block.spares},
                       {"scheme", block.scheme}});
  }
  return {{"name", object.name},
          {"checked_blocks", object.report.checked_blocks},
          {"restored_manifests", object.report.restored_manifests},
          {"rebuilt", rebuilt},
          {"failures", object.report.failures}};
}

template <typename Object>
Json DescribeAll(const std::vector<Object>& objects) {
  Json list = Json::array();
  for (const Object& object : objects) list.push_back(Describe(object));
  return {{"objects", list}};
}

std::string Line(std::string_view text) { return Printable(text) + "\n"; }

std::string RepairText(const RepairedObject& object) {
  const RepairReport& report = object.report;
  std::string text = Line(fmt::format("{}: {} blocks checked, {} rebuilt", object.name,
                                      report.checked_blocks, report.rebuilt.size()));
  for (const RepairReport::Rebuilt& block : report.rebuilt) {
    text +=
        Line(fmt::format("  block {} of group {} on {}, by {} from blocks {}", block.index,
                         block.group, block.helper, block.scheme, fmt::join(block.sources, ", ")));
  }
  if (report.restored_manifests > 0) {
    text += fmt::format("  copies of its manifest added: {}\n", report.restored_manifests);
  }
  for (const std::string& failure : report.failures) text += Line("  failed: " + failure);
  return text;
}

}  // namespace

std::string PutOutput(const PutReport& report, bool json) {
  const wire::Manifest& manifest = report.manifest;
  if (!json) {
    return Line(fmt::format("Stored {}: {} bytes as {}.", manifest.name(), manifest.bytes(),
                            manifest.code()));
  }
  Json object = Describe(manifest);
  for (const Helper& holder : report.holders) object["helpers"].push_back(holder->name());
  return JsonText(object);
}

std::string GetOutput(const wire::Manifest& manifest, uint64_t decoded_blocks, bool json) {
  if (!json) return "";
  Json object = Describe(manifest);
  object["decoded_blocks"] = decoded_blocks;
  return JsonText(object);
}

std::string ListOutput(const std::vector<wire::Manifest>& manifests, bool json) {
  if (json) return JsonText(DescribeAll(manifests));
  if (manifests.empty()) return "There are no objects.\n";
  constexpr std::string_view kColumns = "{:<16}  {:<20}  {:<14}  {:>14}  {}";
  std::string text = Line(fmt::format(kColumns, "ID", "STORED", "CODE", "BYTES", "NAME"));
  for (const wire::Manifest& manifest : manifests) {
    text += Line(fmt::format(kColumns, ObjectIdText(manifest.id()), StoredAt(manifest),
                             manifest.code(), manifest.bytes(), manifest.name()));
  }
  return text;
}

std::string RemoveOutput(const wire::Manifest& manifest, bool json) {
  return json ? JsonText(Describe(manifest)) : Line(fmt::format("Removed {}.", manifest.name()));
}

std::string RepairOutput(const std::vector<RepairedObject>& objects, const std::string& error,
                         bool json) {
  if (json) {
    Json object = DescribeAll(objects);
    if (!error.empty()) object["error"] = error;
    return JsonText(object);
  }
  std::string text = objects.empty() ? "There are no objects.\n" : "";
  for (const RepairedObject& object : objects) text += RepairText(object);
  return text;
}

}  // namespace stripeline::cli
