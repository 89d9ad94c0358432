// Changes that blind mutation seldom finds: numbers at their limits, and whole fields of messages.
#pragma once

#include "fuzz/parser.h"

namespace stripeline::fuzz {

// A body for `parser` that is a small change away. It depends only on the arguments.
std::string Mutated(const Parser& parser, std::string body, uint32_t seed);

}  // namespace stripeline::fuzz
