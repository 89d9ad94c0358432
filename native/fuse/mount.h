#pragma once

#include "client/volumes/volume.h"

namespace stripeline::fuse {

// Shows each volume as a file in `folder`, until it is unmounted or a signal ends it. Nothing is
// cached: a write is durable when it returns, and any mount then reads it.
Status Mount(const std::string& folder, std::shared_ptr<client::VolumeCluster> cluster);

}  // namespace stripeline::fuse
