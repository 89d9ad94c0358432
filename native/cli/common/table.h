#pragma once

#include <string>
#include <vector>

namespace stripeline::cli {

using TableRow = std::vector<std::string>;

// Indented columns. The first row is the heading. An empty cell shows as "-", and control
// characters are escaped.
std::string Table(std::vector<TableRow> rows);

}  // namespace stripeline::cli
