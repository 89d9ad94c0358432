#include "cli/operate/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/contains.h"
#include "base/text.h"
#include "cli/common/json_text.h"

namespace stripeline::cli {
namespace {

constexpr size_t kMostNodesInLine = 6;

std::string NodeList(std::span<const std::string> nodes) {
  if (nodes.empty()) return "";
  const size_t shown = std::min(nodes.size(), kMostNodesInLine);
  return fmt::format(
      " on {}{}", fmt::join(nodes.first(shown), ", "),
      shown == nodes.size() ? "" : fmt::format(" and {} more", nodes.size() - shown));
}

}  // namespace

void Findings::Add(const Finding& finding, const std::string& node) {
  std::vector<std::string>& nodes = nodes_by_finding_[finding];
  if (!node.empty() && !Contains(nodes, node)) nodes.push_back(node);
}

void Findings::KeepOnly(const std::vector<std::string>& nodes) {
  for (auto entry = nodes_by_finding_.begin(); entry != nodes_by_finding_.end();) {
    const size_t dropped = std::erase_if(
        entry->second, [&nodes](const std::string& each) { return !Contains(nodes, each); });
    entry =
        dropped > 0 && entry->second.empty() ? nodes_by_finding_.erase(entry) : std::next(entry);
  }
}

bool Findings::ok() const {
  return std::ranges::all_of(nodes_by_finding_,
                             [](const auto& entry) { return entry.first.is_note; });
}

std::string Findings::Text() const {
  std::string notes;
  std::string problems;
  size_t count = 0;
  for (const auto& [finding, nodes] : nodes_by_finding_) {
    count += finding.is_note ? 0 : 1;
    (finding.is_note ? notes : problems) += fmt::format(
        "{} [{}]{}: {}\n  {}\n\n", finding.is_note ? "Note" : "PROBLEM", Printable(finding.check),
        Printable(NodeList(nodes)), Printable(finding.problem), Printable(finding.remedy));
  }
  return notes + problems +
         (count == 0 ? "Nothing is wrong.\n" : fmt::format("Problems: {}\n", count));
}

std::string Findings::Json() const {
  nlohmann::json list = nlohmann::json::array();
  for (const auto& [finding, nodes] : nodes_by_finding_) {
    list.push_back({{"level", finding.is_note ? "note" : "problem"},
                    {"check", finding.check},
                    {"nodes", nodes},
                    {"problem", finding.problem},
                    {"remedy", finding.remedy}});
  }
  return JsonText({{"ok", ok()}, {"findings", list}});
}

}  // namespace stripeline::cli
