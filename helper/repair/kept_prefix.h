// The part of its targets that a repair takes over from an attempt that broke off.
#pragma once

#include "plan/repair.h"

namespace stripeline {

// Where the next attempt starts, if every target is whole or has `kept_bytes`.
uint64_t ResumeOffset(const RepairTask& task, uint64_t kept_bytes);

// Makes the sources and spares of `plan` fingerprint their blocks before the task's resume offset
// too, by local reads. The targets' fingerprints run on from the earlier attempts, so the
// cross-check then covers whole blocks, and relies on no node that has left.
// Fails if that takes the plan past a limit.
Status CoverKeptPrefix(const RepairTask& task, Plan& plan);

}  // namespace stripeline
