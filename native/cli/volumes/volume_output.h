// What the `volume` commands print. Scripts rely on the JSON fields.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "volume/messages.h"

namespace stripeline::cli {

std::string VolumeIdText(uint64_t id);
// "healthy", "rebuilding", "degraded", "in doubt" or "unavailable": the worst of its groups.
std::string_view StateOf(const volume::VolumeView& view);
nlohmann::json VolumeJson(const volume::VolumeView& view);
// A table, and a line for each trouble.
std::string VolumesText(const std::vector<volume::VolumeView>& views);
// Empty if its blocks survive as many rack failures as its log is meant to, or there is one rack.
std::string PlacementWarning(const volume::VolumeView& view);

}  // namespace stripeline::cli
