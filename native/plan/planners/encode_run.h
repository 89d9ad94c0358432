#pragma once

#include "plan/planners/encode_layout.h"

namespace stripeline {

// Appends the steps by which `encoder` and others make `rows` of every target. `next_stream` is an
// id that no stream has yet, and moves on.
void AddEncodeRun(const EncodeTask& task, const EncodeLayout& layout, const Topology& topology,
                  Rows rows, const std::string& encoder, uint32_t& next_stream, Plan& plan);

}  // namespace stripeline
