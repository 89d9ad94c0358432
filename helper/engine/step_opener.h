#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "helper/engine/block_input.h"
#include "helper/engine/block_parts.h"
#include "helper/engine/engine.h"
#include "helper/engine/fingerprint_output.h"
#include "helper/engine/local_pipe.h"
#include "helper/engine/staged_port.h"
#include "helper/engine/step_runner.h"
#include "helper/engine/stream_input.h"
#include "helper/engine/stream_output.h"

namespace stripeline {

// A step whose ports are open. The runner owns them; the lists are for calls that only one kind
// has.
struct OpenStep {
  bool optional = false;
  bool only_fingerprints = false;
  std::unique_ptr<Step> stand_in;  // What the runner runs, if that is not the plan's own step.
  std::optional<ChecksumLayout> layout;  // Of the first block that it reads.
  std::unique_ptr<StepRunner> runner;
  std::vector<BlockInput*> reads;
  std::vector<StreamInput*> receives;
  std::vector<StreamOutput*> sends;
  std::vector<StagedOutput*> staged;
  std::vector<FingerprintOutput*> fingerprints;
};

// Turns a node's steps into ports. It waits for stores, each time within their deadline.
class StepOpener {
 public:
  // `assignment` must outlive the steps. They go on with the blocks in `staged`, and add to it.
  StepOpener(const Engine& engine, const Assignment& assignment, DiskAccess disks,
             StagedOutputs& staged);

  Result<OpenStep> Open(const Step& step);
  // After Open failed.
  const Blame& blame() const { return blame_; }

 private:
  struct Ends {
    std::string sender;
    std::string receiver;
  };

  Result<OpenStep> OpenStoredChecksums(const BlockRef& block, uint32_t label);
  Result<std::unique_ptr<InputPort>> OpenInput(const Input& input, OpenStep& step);
  Result<std::unique_ptr<OutputPort>> OpenOutput(const Output& output, OpenStep& step);
  Result<std::unique_ptr<OutputPort>> OpenSend(StreamSpec spec, OpenStep& step);
  Result<std::unique_ptr<OutputPort>> OpenStaged(const Sink& sink, OpenStep& step);
  Result<std::shared_ptr<StagedOutput>> Stage(const Sink& sink);
  Result<std::unique_ptr<StagedBlock>> StageBlock(const Sink& sink);
  Result<std::unique_ptr<StagedBlock>> StagePart(const Sink& sink);
  Result<std::unique_ptr<BlockReader>> OpenBlock(const BlockRef& block);
  Result<Store*> StoreOf(const BlockRef& block);
  std::shared_ptr<LocalPipe> PipeOf(Stream stream);

  const Engine& engine_;
  const Assignment& assignment_;
  const DiskAccess disks_;
  StagedOutputs& staged_;
  const size_t slice_bytes_;
  size_t piece_bytes_;
  std::map<uint32_t, Ends> ends_;
  std::map<uint32_t, std::shared_ptr<LocalPipe>> pipes_;
  std::vector<std::pair<BlockRef, BlockParts>> parted_;
  Blame blame_;
};

}  // namespace stripeline
