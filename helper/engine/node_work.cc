#include "helper/engine/node_work.h"

#include <algorithm>

namespace stripeline {
namespace {

std::shared_ptr<void> WakeWhenDropped(std::shared_ptr<Waker> waker) {
  return {nullptr, [waker = std::move(waker)](void* /*nothing*/) { waker->Wake(); }};
}

}  // namespace

NodeWork::NodeWork(const Engine& engine, const Assignment& assignment, std::shared_ptr<Waker> waker)
    : engine_(engine),
      assignment_(assignment),
      disks_{engine.volumes, engine.patience, assignment.priority, std::move(waker)} {
  disks_.open_token = WakeWhenDropped(disks_.waker);
}

Status NodeWork::Open() {
  StepOpener opener(engine_, assignment_, disks_);
  for (const Step& step : assignment_.plan.steps) {
    if (step.node != assignment_.node) continue;
    Result<OpenStep> opened = opener.Open(step);
    if (opened.ok()) {
      steps_.push_back(*std::move(opened));
    } else if (step.optional) {
      dropped_.push_back({opened.error(), opener.blame()});
    } else {
      blame_ = opener.blame();
      return opened.error();
    }
  }
  return {};
}

std::optional<ChecksumLayout> NodeWork::layout() const {
  for (const OpenStep& step : steps_) {
    if (step.layout && !step.optional) return step.layout;
  }
  return std::nullopt;
}

Status NodeWork::Start(ChecksumLayout layout, uint64_t fingerprint_seed) {
  for (OpenStep& step : steps_) {
    for (StagedOutput* port : step.staged) port->Begin(layout, fingerprint_seed);
    for (FingerprintOutput* port : step.fingerprints) port->Begin(fingerprint_seed);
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

void NodeWork::Await(Stall& stall) const {
  for (const OpenStep& step : steps_) {
    if (!step.runner->done()) step.runner->Await(stall);
  }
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
    for (const StagedOutput* port : step.staged) {
      totals.staged_bytes += port->staged_bytes();
      totals.write_nanos += port->write_nanos();
    }
  }
  return totals;
}

}  // namespace stripeline
