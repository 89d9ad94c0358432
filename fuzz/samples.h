// Sound messages, serialized, for mutation to start from. Their nodes are "a" to "e".
#pragma once

#include "fuzz/parser.h"
#include "volume/messages.h"

namespace stripeline::fuzz {

Seeds SamplePlans();
Seeds SampleRepairs();
Seeds SampleReadCalls();
Seeds SampleEncodeCalls();
Seeds SampleHeartbeats();
Seeds SampleJoins();
Seeds SampleVolumeViews();

// Of a member that has begun epoch 1.
volume::State SampleState();

}  // namespace stripeline::fuzz
