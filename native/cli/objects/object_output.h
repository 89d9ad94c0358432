// What the commands on objects print: one JSON object with `json`, and text otherwise.
#pragma once

#include <string>
#include <vector>

#include "cli/objects/put.h"
#include "cli/objects/repair.h"

namespace stripeline::cli {

struct RepairedObject {
  std::string name;
  RepairReport report;
};

std::string PutOutput(const PutReport& report, bool json);
std::string GetOutput(const wire::Manifest& manifest, uint64_t decoded_blocks, bool json);
std::string ListOutput(const std::vector<wire::Manifest>& manifests, bool json);
std::string RemoveOutput(const wire::Manifest& manifest, bool json);
// `error` is empty if nothing is left to repair.
std::string RepairOutput(const std::vector<RepairedObject>& objects, const std::string& error,
                         bool json);

}  // namespace stripeline::cli
