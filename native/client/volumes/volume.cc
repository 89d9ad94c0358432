#include "client/volumes/volume.h"

#include <thread>

#include "base/contains.h"
#include "base/utf8.h"

namespace stripeline::client {
namespace {

constexpr Millis kLocatePatience{6000};
// A head that is this slow may have been replaced.
constexpr Millis kSuspicion{2000};
constexpr Millis kFirstPause{5};
constexpr Millis kLongestPause{250};

bool MayPass(ErrorCode code) {
  return code == ErrorCode::kBusy || code == ErrorCode::kUnavailable ||
         code == ErrorCode::kTimedOut;
}

}  // namespace

Result<std::string> VolumeCluster::AskAny(const std::string& request, Millis patience,
                                          const std::string& suspect) {
  const auto demote = [&](const std::string& helper) {
    const std::lock_guard lock(mutex_);
    std::ranges::stable_partition(helpers_,
                                  [&](const std::string& each) { return each != helper; });
    return helpers_;
  };
  Result<std::string> fallback = Error{ErrorCode::kInvalidArgument, "no helper is named"};
  for (const std::string& helper : demote(suspect)) {
    Result<std::string> answer = calls_.Ask(helper, request, patience);
    const Result<VolumeReply> reply = answer.ok() ? DecodeVolumeReply(*answer) : answer.error();
    // One whose disk has failed answers only to say so, and one that says `more` may know too
    // little.
    if (reply.ok() ? !reply->more : answer.ok() && reply.error().code != ErrorCode::kUnavailable) {
      return answer;
    }
    if (!fallback.ok())
      fallback = reply.ok() ? answer : reply.error().Within("no helper serves volumes");
    demote(helper);
  }
  return fallback;
}

Result<std::vector<VolumeRoutes>> VolumeCluster::Locate(const std::string& name, uint64_t id,
                                                        const std::string& suspect) {
  SL_ASSIGN(const std::string answer, AskAny(EncodeLocate(name, id), kLocatePatience, suspect));
  SL_ASSIGN(VolumeReply reply, DecodeVolumeReply(answer));
  const std::lock_guard lock(mutex_);
  for (const VolumeRoutes& volume : reply.volumes) {
    for (const GroupRoute& group : volume.groups) {
      for (const std::string& head : group.heads) {
        if (!Contains(helpers_, head)) helpers_.push_back(head);
      }
    }
  }
  return std::move(reply.volumes);
}

Result<std::shared_ptr<Volume>> Volume::Open(std::shared_ptr<VolumeCluster> cluster,
                                             const std::string& name) {
  if (name.empty()) return MakeError(ErrorCode::kInvalidArgument, "the volume's name is empty");
  // A helper could not parse the request, and would only hang up.
  if (!IsUtf8(name))
    return MakeError(ErrorCode::kInvalidArgument, "the volume's name is not UTF-8");
  SL_ASSIGN(std::vector<VolumeRoutes> found, cluster->Locate(name, 0));
  if (found.size() == 1) return std::make_shared<Volume>(std::move(cluster), std::move(found[0]));
  if (found.empty()) {
    return MakeError(ErrorCode::kNotFound,
                     "no live helper knows a volume \"{}\"; `stripeline volume list` shows them",
                     name);
  }
  return MakeError(ErrorCode::kAlreadyExists,
                   "{} volumes are named \"{}\"; delete one with `stripeline volume delete --id`",
                   found.size(), name);
}

Volume::Volume(std::shared_ptr<VolumeCluster> cluster, VolumeRoutes routes)
    : cluster_(std::move(cluster)),
      id_(routes.id),
      name_(std::move(routes.name)),
      layout_(routes.layout),
      groups_(std::move(routes.groups)),
      unsure_epochs_(groups_.size()) {}

Status Volume::CheckRange(uint64_t offset, uint64_t bytes) const {
  if (offset <= layout_.bytes && bytes <= layout_.bytes - offset) return {};
  return MakeError(ErrorCode::kOutOfRange, "{} bytes at {} pass the end of \"{}\", which has {}",
                   bytes, offset, name_, layout_.bytes);
}

Status Volume::Read(uint64_t offset, MutableByteView out) {
  SL_TRY(CheckRange(offset, out.size()));
  while (!out.empty()) {
    const update::VolumeLayout::Place place = layout_.Find(offset);
    const auto bytes =
        static_cast<uint32_t>(std::min({out.size(), place.room, update::kMaxAccessBytes}));
    SL_ASSIGN(const VolumeReply reply, Access(place, {.bytes = bytes}));
    if (reply.data.size() != bytes) return Error{ErrorCode::kProtocol, "a read came back short"};
    std::ranges::copy(AsBytes(reply.data), out.begin());
    offset += bytes;
    out = out.subspan(bytes);
  }
  return {};
}

// The first group answers with the write itself.
Status Volume::CheckRoom(uint64_t offset, uint64_t bytes) {
  const uint64_t stripe_bytes = layout_.block_bytes * layout_.data_units;
  uint64_t start = (offset / stripe_bytes + 1) * stripe_bytes;
  for (uint32_t asked = 1; asked < layout_.groups && start < offset + bytes; ++asked) {
    SL_TRY(Access(layout_.Find(start), {.probe = true}));
    start += stripe_bytes;
  }
  return {};
}

Status Volume::Write(uint64_t offset, ByteView data, size_t* written) {
  SL_TRY(CheckRange(offset, data.size()));
  SL_TRY(CheckRoom(offset, data.size()));
  while (!data.empty()) {
    const update::VolumeLayout::Place place = layout_.Find(offset);
    const size_t bytes = std::min({data.size(), place.room, update::kMaxAccessBytes});
    SL_TRY(Access(place, {.data = data.first(bytes)}));
    offset += bytes;
    data = data.subspan(bytes);
    if (written != nullptr) *written += bytes;
  }
  return {};
}

Result<VolumeReply> Volume::Access(const update::VolumeLayout::Place& place, VolumeAccess access) {
  const std::tuple key(place.group, place.offset / layout_.block_bytes, place.block);
  access.block = access.slot = place.block;
  access.offset = place.offset;
  if (const std::lock_guard lock(mutex_); moved_.contains(key)) access.slot = moved_.at(key);
  const TimePoint deadline = Clock::now() + kPatience;
  while (Clock::now() < deadline) {
    SL_ASSIGN(const std::string answer, Ask(place.group, access.slot, !access.data.empty(),
                                            [&](const GroupEpoch& to, bool unsure) {
                                              access.unsure = unsure;
                                              return EncodeAccess(to, access);
                                            }));
    SL_ASSIGN(VolumeReply reply, DecodeVolumeReply(answer));
    if (reply.moved == 0) return reply;
    const std::lock_guard lock(mutex_);
    moved_[key] = access.slot = reply.moved - 1;
  }
  return MakeError(ErrorCode::kTimedOut, "no helper takes a block of \"{}\" for its own", name_);
}

Status Volume::Commit() {
  // All groups start at once. Whatever that leaves, each then finishes in turn.
  std::vector<Target> targets;
  std::vector<Result<VolumeCalls::Call>> calls;
  for (uint32_t group = 0; group < layout_.groups; ++group) {
    const Target& target = targets.emplace_back(TargetOf(group, std::nullopt));
    calls.push_back(cluster_->calls().Start(target.address, EncodeCommit(target.to, false)));
    if (calls.back().ok()) std::ignore = calls.back()->Push();
  }
  const TimePoint until = Clock::now() + kLocatePatience;
  Status outcome;
  for (uint32_t group = 0; group < layout_.groups; ++group) {
    Result<VolumeReply> reply = Error{ErrorCode::kTimedOut};
    if (calls[group].ok()) {
      const Result<std::optional<std::string>> answer = calls[group]->Await(until);
      if (answer.ok() && *answer) reply = DecodeVolumeReply(**answer);
    }
    // A new epoch knows nothing of how far an earlier call wanted to go.
    uint64_t begun_epoch = reply.ok() ? targets[group].to.epoch : 0;
    for (bool is_first = true; reply.ok() ? reply->more : is_first; is_first = false) {
      uint64_t epoch = 0;
      const Result<std::string> answer =
          Ask(group, std::nullopt, false, [&](const GroupEpoch& to, bool /*unsure*/) {
            epoch = to.epoch;
            return EncodeCommit(to, epoch == begun_epoch);
          });
      begun_epoch = epoch;
      reply = answer.ok() ? DecodeVolumeReply(*answer) : answer.error();
    }
    if (!reply.ok() && MayPass(reply.error().code)) return reply.error();
    if (!reply.ok()) outcome = reply.error();
  }
  return outcome;
}

Volume::Target Volume::TargetOf(uint32_t group, std::optional<uint32_t> slot) {
  const std::lock_guard lock(mutex_);
  const GroupRoute& route = groups_[group];
  Target target{{id_, group, route.epoch}, route.leader, unsure_epochs_[group] == route.epoch};
  if (slot) target.address = *slot < route.heads.size() ? route.heads[*slot] : "";
  return target;
}

Result<std::string> Volume::Ask(uint32_t group, std::optional<uint32_t> slot, bool writes,
                                const Encode& encode) {
  const TimePoint deadline = Clock::now() + kPatience;
  bool may_have_landed = false;
  for (Millis pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
    const Target target = TargetOf(group, slot);
    Result<std::string> answer = Try(target, writes, encode(target.to, target.unsure), deadline);
    const Status outcome = answer.ok() ? ErrorIn(*answer) : answer.error();
    if (outcome.ok()) return answer;
    if (outcome.error().code == ErrorCode::kDisk && may_have_landed) {
      return MakeError(ErrorCode::kUnavailable,
                       "volume \"{}\": a write may have taken effect, but {}", name_,
                       outcome.error().message);
    }
    may_have_landed = writes;
    if (!MayPass(outcome.error().code) || Clock::now() >= deadline) {
      return outcome.error().Within(fmt::format("volume \"{}\"", name_));
    }
    if (TargetOf(group, slot).to.epoch != target.to.epoch) continue;
    std::this_thread::sleep_for(pause);
    Relocate(target.address);
  }
}

Result<std::string> Volume::Try(const Target& target, bool writes, std::string request,
                                TimePoint deadline) {
  const uint32_t group = target.to.group;
  if (target.address.empty()) {
    return MakeError(ErrorCode::kUnavailable, "no helper of group {} answers", group);
  }
  SL_ASSIGN(VolumeCalls::Call call, cluster_->calls().Start(target.address, std::move(request)));
  Result<std::optional<std::string>> answer = call.Await(Clock::now() + kSuspicion);
  while (answer.ok() && !*answer && Clock::now() < deadline) {
    Relocate(target.address);
    if (TargetOf(group, std::nullopt).to.epoch != target.to.epoch) break;
    answer = call.Await(Clock::now() + kSuspicion / 4);
  }
  if (answer.ok() && *answer) return **std::move(answer);
  // The write may still land, and must not do so on top of a later one.
  if (const std::lock_guard lock(mutex_); writes && call.was_sent()) {
    unsure_epochs_[group] = std::max(unsure_epochs_[group], target.to.epoch);
  }
  if (!answer.ok()) return answer.error();
  return MakeError(ErrorCode::kTimedOut, "{} does not answer", target.address);
}

void Volume::Relocate(const std::string& suspect) {
  const TimePoint asked = Clock::now();
  const std::lock_guard one_at_a_time(locating_);
  if (last_located_ > asked) return;
  const Result<std::vector<VolumeRoutes>> found = cluster_->Locate("", id_, suspect);
  last_located_ = Clock::now();
  if (!found.ok() || found->size() != 1 || found->front().groups.size() != layout_.groups) return;
  const std::lock_guard lock(mutex_);
  for (uint32_t group = 0; group < layout_.groups; ++group) {
    const GroupRoute& route = found->front().groups[group];
    if (route.epoch >= groups_[group].epoch) groups_[group] = route;
  }
}

}  // namespace stripeline::client
