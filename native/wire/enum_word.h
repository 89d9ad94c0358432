#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

namespace stripeline {

// The word that people see for a value of a protobuf enum: "rebuilt" for "OUTCOME_REBUILT".
inline std::string EnumWord(std::string_view name) {
  return LowerCase(name.substr(name.find('_') + 1));
}

}  // namespace stripeline
