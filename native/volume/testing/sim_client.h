#pragma once

#include "volume/testing/sim_world.h"

namespace stripeline::volume {

// A client of one volume in a SimWorld. It follows the same rules as libstripeline.
class SimClient {
 public:
  explicit SimClient(SimWorld& world) : world_(world) {}

  Task<Status> Create(Spec spec);
  Task<Status> Locate();
  const VolumeView& view() const { return view_; }
  update::VolumeLayout layout() const;

  // Within one block.
  Task<Result<std::string>> Read(uint64_t offset, uint32_t bytes);
  Task<Status> Write(uint64_t offset, std::string data);
  Task<Status> Commit();
  // Gives all groups' findings in one.
  Task<Result<Reply>> Scrub();
  Task<Result<Reply>> AskLeader(uint32_t group, Request request);
  // Sends it once, to where the view says.
  Task<Result<Reply>> Send(std::string address, uint32_t group, Request request);

  // Until every group runs with all its members, and none is rebuilding.
  Task<Status> AwaitHealth();

  Millis patience{20'000};

 private:
  Task<Result<Reply>> Access(uint64_t offset, Request request);
  Task<Status> Recover(Error error, TimePoint deadline);

  SimWorld& world_;
  VolumeView view_;
  std::map<uint32_t, uint64_t> unsure_epochs_;  // By group.
};

// Small logs and short waits, so that a short test meets every limit.
Settings SmallSettings();
Spec SpecOf(std::string_view code, uint64_t bytes, uint64_t block_bytes, uint32_t copies);

// Reads each member's file, and fails unless every parity equals Jerasure's sum of the data.
Status CheckParity(SimWorld& world, const VolumeView& view);

}  // namespace stripeline::volume
