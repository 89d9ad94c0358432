#include "volume/testing/sim_client.h"

extern "C" {
#include <galois.h>
}

namespace stripeline::volume {
namespace {

constexpr Millis kAnswerPatience{4000};
constexpr Millis kBetweenTries{150};

Member At(const std::string& address) {
  Member member;
  member.set_address(address);
  return member;
}

}  // namespace

update::VolumeLayout SimClient::layout() const { return Geometry::Of(view_.spec())->layout(); }

Task<Status> SimClient::Create(Spec spec) {
  Request request;
  *request.mutable_create() = std::move(spec);
  SL_CO_ASSIGN(Reply answer, co_await world_.clients().Call(At("0"), std::move(request),
                                                            world_.now() + kCallPatience));
  SL_CO_ASSIGN(const Reply reply, Unwrap(std::move(answer)));
  view_ = reply.volumes(0);
  co_return Status();
}

Task<Status> SimClient::Locate() {
  Request request;
  request.mutable_locate()->set_id(view_.spec().id());
  const Member helper = At(std::to_string(world_.Below(world_.size())));
  SL_CO_ASSIGN(const Reply reply, co_await world_.clients().Call(helper, std::move(request),
                                                                 world_.now() + kAnswerPatience));
  if (reply.volumes().empty()) co_return Error{ErrorCode::kUnavailable, "it knows no such volume"};
  for (const GroupView& group : reply.volumes(0).groups()) {
    GroupView& known = *view_.mutable_groups(static_cast<int>(group.group()));
    if (group.epoch() >= known.epoch()) known = group;
  }
  co_return Status();
}

Task<Result<Reply>> SimClient::Send(std::string address, uint32_t group, Request request) {
  request.set_volume(view_.spec().id());
  request.set_group(group);
  request.set_epoch(view_.groups(static_cast<int>(group)).epoch());
  const uint64_t epoch = request.epoch();
  const bool writes = request.has_write();
  if (writes) request.mutable_write()->set_unsure(unsure_epochs_[group] == epoch);
  Result<Reply> reply = co_await world_.clients().Call(At(address), std::move(request),
                                                       world_.now() + kAnswerPatience);
  if (reply.ok()) co_return Unwrap(*std::move(reply));
  if (writes) unsure_epochs_[group] = std::max(unsure_epochs_[group], epoch);
  co_return reply;
}

Task<Status> SimClient::Recover(Error error, TimePoint deadline) {
  const bool may_pass = error.code == ErrorCode::kBusy || error.code == ErrorCode::kUnavailable ||
                        error.code == ErrorCode::kTimedOut;
  if (!may_pass || world_.now() > deadline) co_return error;
  co_await world_.clients().executor.Sleep(kBetweenTries);
  std::ignore = co_await Locate();
  co_return Status();
}

Task<Result<Reply>> SimClient::Access(uint64_t offset, Request request) {
  const update::VolumeLayout::Place place = layout().Find(offset);
  Request::Access& access = request.has_read() ? *request.mutable_read() : *request.mutable_write();
  access.set_block(place.block);
  access.set_slot(place.block);
  access.set_offset(place.offset);
  const TimePoint deadline = world_.now() + patience;
  while (true) {
    const std::string head =
        view_.groups(static_cast<int>(place.group)).heads(static_cast<int>(access.slot()));
    Result<Reply> reply = co_await Send(head, place.group, request);
    if (reply.ok() && reply->moved() == 0) co_return reply;
    if (reply.ok()) {
      access.set_slot(reply->moved() - 1);
    } else {
      SL_CO_TRY(co_await Recover(reply.error(), deadline));
    }
  }
}

Task<Result<std::string>> SimClient::Read(uint64_t offset, uint32_t bytes) {
  Request request;
  request.mutable_read()->set_bytes(bytes);
  SL_CO_ASSIGN(const Reply reply, co_await Access(offset, std::move(request)));
  co_return reply.data();
}

Task<Status> SimClient::Write(uint64_t offset, std::string data) {
  Request request;
  request.mutable_write()->set_data(std::move(data));
  SL_CO_TRY(co_await Access(offset, std::move(request)));
  co_return Status();
}

Task<Result<Reply>> SimClient::AskLeader(uint32_t group, Request request) {
  const TimePoint deadline = world_.now() + patience;
  while (true) {
    const std::string leader = view_.groups(static_cast<int>(group)).leader();
    Result<Reply> reply = co_await Send(leader, group, request);
    if (reply.ok()) co_return reply;
    SL_CO_TRY(co_await Recover(reply.error(), deadline));
  }
}

Task<Status> SimClient::Commit() {
  Request request;
  request.mutable_commit();
  Status outcome;
  for (uint32_t group = 0; group < view_.spec().groups();) {
    const Result<Reply> reply = co_await AskLeader(group, request);
    if (!reply.ok()) outcome = reply.error();
    if (!reply.ok() || !reply->more()) ++group;
  }
  co_return outcome;
}

Task<Result<Reply>> SimClient::Scrub() {
  Reply all;
  Request request;
  request.set_scrub(0);
  for (uint32_t group = 0; group < view_.spec().groups();) {
    SL_CO_ASSIGN(const Reply reply, co_await AskLeader(group, request));
    all.set_healed(all.healed() + reply.healed());
    all.mutable_extents()->MergeFrom(reply.extents());
    request.set_scrub(reply.more() ? reply.next() : 0);
    if (!reply.more()) ++group;
  }
  co_return all;
}

Task<Status> SimClient::AwaitHealth() {
  const TimePoint deadline = world_.now() + std::chrono::minutes(2);
  const auto is_well = [](const GroupView& group) {
    return group.running() && group.present() == FirstBits(group.members_size()) &&
           group.rebuilding() == 0;
  };
  while (world_.now() < deadline) {
    const Status located = co_await Locate();
    if (located.ok() && std::ranges::all_of(view_.groups(), is_well)) co_return Status();
    co_await world_.clients().executor.Sleep(kTick);
  }
  co_return MakeError(ErrorCode::kTimedOut, "it does not heal: {}",
                      std::ranges::find_if_not(view_.groups(), is_well)->ShortDebugString());
}

Settings SmallSettings() {
  return {.log_bytes = 256 * kKiB,
          .unit_bytes = 32 * kKiB,
          .least_batch_bytes = 4 * kKiB,
          .silence = Millis(700),
          .replace_after = Millis(3000)};
}

Spec SpecOf(std::string_view code, uint64_t bytes, uint64_t block_bytes, uint32_t copies) {
  Spec spec;
  spec.set_name("volume");
  spec.set_code(std::string(code));
  spec.set_bytes(bytes);
  spec.set_block_bytes(block_bytes);
  spec.set_copies(copies);
  spec.set_rack_failures(copies > 1 ? 1 : 0);
  spec.set_max_age_ms(3'600'000);
  spec.set_max_dirty_stripes(1'000'000);
  return spec;
}

Status CheckParity(SimWorld& world, const VolumeView& view) {
  const Geometry geometry = *Geometry::Of(view.spec());
  const Extents whole = {{0, geometry.shard_bytes()}};
  for (const GroupView& group : view.groups()) {
    std::vector<std::string> shards;
    for (const Member& member : group.members()) {
      const auto file = world.machine(std::stoi(member.address()))
                            .medium.Open(Replica::NameOf(view.spec().id(), group.group()) +
                                             std::string(Replica::kShardSuffix),
                                         nullptr);
      Extents damaged;
      shards.push_back(
          ShardFile(*file, geometry.shard_bytes()).Load(whole, damaged).bytes.packed());
      if (!damaged.empty()) return MakeError(ErrorCode::kCorrupt, "{} is damaged", member.name());
    }
    for (int parity = geometry.data_slots(); parity < geometry.slots(); ++parity) {
      std::string sum(geometry.shard_bytes(), '\0');
      for (int data = 0; data < geometry.data_slots(); ++data) {
        galois_w08_region_multiply(shards[data].data(), geometry.code().row(parity)[data],
                                   static_cast<int>(sum.size()), sum.data(), /*add=*/1);
      }
      if (sum == shards[parity]) continue;
      return MakeError(ErrorCode::kDisputed, "parity {} of group {} is wrong", parity,
                       group.group());
    }
  }
  return {};
}

}  // namespace stripeline::volume
