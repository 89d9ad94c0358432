#pragma once

#include <string>

#include "base/address.h"

namespace stripeline::fuzz {

// Returns a port on loopback. Its next caller gets `bytes` for a request, and then the end of the
// stream. Later callers get only the end.
Address ServerThatAnswers(std::string bytes);

}  // namespace stripeline::fuzz
