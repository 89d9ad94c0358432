#pragma once

#include <cstddef>

#include "base/clock.h"

namespace stripeline {

struct ReadSettings {
  size_t slots = 64;
  Millis hedge{50};
  int max_spares = 1;
};

}  // namespace stripeline
