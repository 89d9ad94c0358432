#pragma once

#include "base/settings.h"

namespace stripeline::coordinator {

struct LinkSettings {
  static LinkSettings Read(SettingsFile& /*file*/) { return {}; }
};

}  // namespace stripeline::coordinator
