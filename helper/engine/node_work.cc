#include "helper/engine/node_work.h"

#include <algorithm>
#include <limits>

#include "base/contains.h"

namespace stripeline {
namespace {

std::shared_ptr<void> WakeWhenDropped(std::shared_ptr<Waker> waker) {
  return {nullptr, [waker = std::move(waker)](void* /*nothing*/) { waker->Wake(); }};
}

}  // namespace

NodeWork::NodeWork(const Engine& engine, const Assignment& assignment, std::shared_ptr<Waker> waker,
                   StagedOutputs kept)
    : engine_(engine),
      assignment_(assignment),
      disks_{engine.volumes, engine.patience, assignment.priority, std::move(waker)},
      staged_(std::move(kept)) {
  disks_.open_token = WakeWhenDropped(disks_.waker);
}

Status NodeWork::Open() {
  StepOpener opener(engine_, assignment_, disks_, staged_);
  for (const Step& step : assignment_.plan.steps) {
    if (step.node != assignment_.node) continue;
    Result<OpenStep> opened = opener.Open(step);
    if (opened.ok()) {
      steps_.push_back(*std::move(opened));
    } else if (step.optional && !assignment_.client) {
      dropped_.push_back({opened.error(), opener.blame()});
    } else {
      blame_ = opener.blame();
      return opened.error();
    }
  }
  return {};
}

Result<bool> NodeWork::HasFirstBytes() {
  for (const OpenStep& step : steps_) {
    for (BlockInput* port : step.reads) {
      blame_ = port->blame();
      SL_ASSIGN(const ByteView bytes, port->Peek());
      if (bytes.empty()) return false;
    }
  }
  return true;
}

std::optional<ChecksumLayout> NodeWork::layout() const {
  for (const OpenStep& step : steps_) {
    if (step.layout && !step.optional) return step.layout;
  }
  return std::nullopt;
}

Status NodeWork::Start(ChecksumLayout layout, uint64_t fingerprint_seed) {
  // Stored checksums of another kind could only differ.
  std::erase_if(steps_,
                [&](const OpenStep& step) { return step.stand_in && step.layout != layout; });
  for (OpenStep& step : steps_) {
    for (StagedOutput* port : step.staged) port->Begin(layout, fingerprint_seed);
    for (FingerprintOutput* port : step.fingerprints) port->Begin(layout, fingerprint_seed);
    for (StreamInput* port : step.receives) {
      blame_ = port->blame();
      SL_TRY(port->Connect());
    }
  }
  return {};
}

Result<bool> NodeWork::Advance(uint64_t position_limit) {
  bool advanced = false;
  for (auto step = steps_.begin(); step != steps_.end(); ++step) {
    if (step->runner->done()) continue;
    const Result<bool> turn = step->runner->Advance(position_limit);
    if (turn.ok()) {
      advanced |= *turn;
      if (*turn) NoteLastBytes(*step);
      continue;
    }
    blame_ = step->runner->blame();
    if (!step->optional) return turn.error();
    dropped_.push_back({turn.error(), blame_});
    steps_.erase(step);
    return true;
  }
  return advanced;
}

void NodeWork::NoteLastBytes(const OpenStep& step) {
  for (const StreamInput* port : step.receives) {
    if (port->done() && !last_bytes_.contains(port)) last_bytes_[port] = Clock::now();
  }
}

NodeWork::Holdups NodeWork::Await(Stall& stall) const {
  Holdups holdups;
  for (const OpenStep& step : steps_) {
    if (step.runner->done()) continue;
    Stall own{stall.waits};
    step.runner->Await(own);
    stall.busy |= own.busy;
    if (!own.waiting_for.empty()) stall.waiting_for = own.waiting_for;
    if (step.only_fingerprints) continue;
    (Contains(step.reads, step.runner->blocked_port()) ? holdups.reading : holdups.held) |=
        own.busy;
    if (!own.waiting_for.empty()) holdups.starved_by.insert(own.waiting_for);
    if (!own.blocked_by.empty()) holdups.blocked_by.insert(own.blocked_by);
  }
  return holdups;
}

uint64_t NodeWork::position() const {
  const bool feeds = std::any_of(steps_.begin(), steps_.end(),
                                 [](const OpenStep& step) { return !step.only_fingerprints; });
  uint64_t least = std::numeric_limits<uint64_t>::max();
  for (const OpenStep& step : steps_) {
    if (!feeds || !step.only_fingerprints) least = std::min(least, step.runner->position());
  }
  return least;
}

std::map<std::string, std::optional<TimePoint>> NodeWork::last_bytes_by_sender() const {
  std::map<std::string, std::optional<TimePoint>> times;
  for (const OpenStep& step : steps_) {
    for (const StreamInput* port : step.receives) {
      auto& latest = times.try_emplace(port->blame().peer, TimePoint()).first->second;
      const auto taken = last_bytes_.find(port);
      if (taken == last_bytes_.end()) {
        latest.reset();
      } else if (latest) {
        latest = std::max(*latest, taken->second);
      }
    }
  }
  return times;
}

bool NodeWork::done() const {
  return std::all_of(steps_.begin(), steps_.end(),
                     [](const OpenStep& step) { return step.runner->done(); });
}

std::map<uint32_t, Digest> NodeWork::digests() const {
  std::map<uint32_t, Digest> sums;
  const auto add = [&sums](const auto& ports) {
    for (const auto* port : ports) AddMultiple(sums[port->label()], 1, port->digest());
  };
  for (const OpenStep& step : steps_) {
    add(step.staged);
    add(step.fingerprints);
  }
  return sums;
}

std::map<std::string, uint64_t> NodeWork::payload_bytes_by_receiver() const {
  std::map<std::string, uint64_t> bytes;
  for (const OpenStep& step : steps_) {
    for (const StreamOutput* port : step.sends) bytes[port->peer()] += port->framed_bytes();
  }
  return bytes;
}

Result<bool> NodeWork::Seal() {
  size_t position = 0;
  for (OpenStep& step : steps_) {
    for (StagedOutput* port : step.staged) {
      if (position++ < sealed_labels_.size()) continue;
      blame_ = port->blame();
      if (!std::exchange(seal_started_, true)) SL_TRY(port->StartSeal());
      SL_ASSIGN(const bool sealed, port->SealEnded());
      if (!sealed) return false;
      sealed_labels_.push_back(port->label());
      seal_started_ = false;
    }
  }
  return true;
}

NodeWork::Totals NodeWork::totals() const {
  Totals totals;
  for (const OpenStep& step : steps_) {
    totals.walked += step.runner->walked();
    totals.compute_nanos += step.runner->compute_nanos();
    for (const StreamOutput* port : step.sends) totals.sent_bytes += port->sent_bytes();
    for (const StreamInput* port : step.receives) totals.received_bytes += port->received_bytes();
    for (const BlockInput* port : step.reads) {
      totals.read_bytes += port->read_bytes();
      totals.read_nanos += port->read_nanos();
    }
  }
  for (const auto& block : staged_) {
    totals.staged_bytes += block->staged_bytes();
    totals.write_nanos += block->write_nanos();
  }
  return totals;
}

}  // namespace stripeline
