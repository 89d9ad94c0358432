#pragma once

#include <cstdint>
#include <string_view>

namespace stripeline {

// Carried by every request between our processes. A receiver refuses a version it does not know.
inline constexpr uint32_t kProtocolVersion = 1;

std::string_view ProductVersion();

}  // namespace stripeline
