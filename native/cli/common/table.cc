#include "cli/common/table.h"

#include <algorithm>

#include "base/text.h"

namespace stripeline::cli {
namespace {

size_t CharacterCount(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

std::string Table(std::vector<TableRow> rows) {
  std::vector<size_t> widths(rows.front().size());
  for (TableRow& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = row[i].empty() ? "-" : Printable(row[i]);
      widths[i] = std::max(widths[i], CharacterCount(row[i]));
    }
  }
  std::string text;
  for (const TableRow& row : rows) {
    text += "  ";
    for (size_t i = 0; i + 1 < row.size(); ++i) {
      text.append(row[i]).append(widths[i] - CharacterCount(row[i]) + 2, ' ');
    }
    text.append(row.back()).append("\n");
  }
  return text;
}

}  // namespace stripeline::cli
