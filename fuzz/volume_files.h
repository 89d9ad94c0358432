// The files of a volume's member, as a part of the stored family.
#pragma once

#include "fuzz/parser.h"

namespace stripeline::fuzz {

Family VolumeFileParsers();

}  // namespace stripeline::fuzz
