#include "base/version.h"

namespace stripeline {

std::string_view ProductVersion() { return STRIPELINE_VERSION; }

}  // namespace stripeline
