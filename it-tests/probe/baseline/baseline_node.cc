#include "it-tests/probe/baseline/baseline_node.h"

#include "volume/group/scrub_check.h"

namespace stripeline::probe {

using namespace volume;

namespace {

// In an append's `forward`: it has the bytes that the write replaces.
constexpr Mask kOriginal = 1;

Patch PatchOf(uint64_t offset, const std::string& data) { return {{{offset, data.size()}}, data}; }

Request AppendOf(int slot, uint64_t round, uint64_t offset, ByteView data, Mask kind = 0) {
  Request request;
  Request::Append& append = *request.mutable_append();
  append.set_slot(slot);
  append.set_sequence(round);
  append.set_offset(offset);
  append.set_data(data.data(), data.size());
  append.set_forward(kind);
  return request;
}

Task<Result<Patch>> ReadAll(LogCopy& copy) {
  return copy.Read(copy.index().Within({0, UINT64_MAX}));
}

}  // namespace

BaselineNode::BaselineNode(Host& host, Baseline scheme, Geometry geometry, const Members& helpers)
    : host_(host),
      scheme_(scheme),
      geometry_(std::move(geometry)),
      limits_(geometry_, host.settings),
      log_(host),
      peers_(host, [this](Request request) { return Handle(std::move(request)); }) {
  for (const Members& members : PlaceGroups(geometry_, helpers)) {
    Group& group = groups_.emplace_back();
    group.config.mutable_members()->Add(members.begin(), members.end());
    group.config.set_present(FirstBits(geometry_.slots()));
    group.slot = static_cast<int>(std::ranges::find(members, host.self.name(), &Member::name) -
                                  members.begin());
    if (group.slot < geometry_.data_slots()) group.head.emplace(host.executor);
  }
}

Task<Status> BaselineNode::Start() {
  co_return co_await host_.RunOrFail(Disk::Lane::kOther, [this] { return CreateFiles(); });
}

Status BaselineNode::CreateFiles() {
  SL_TRY(log_.Open());
  for (size_t number = 0; number < groups_.size(); ++number) {
    Group& group = groups_[number];
    group.config.mutable_members(group.slot)->set_node(host_.self.node());
    for (int slot = 0; slot < geometry_.slots(); ++slot) {
      const bool copies = scheme_ == Baseline::kReplication && slot < geometry_.data_slots() &&
                          Has(Followers(group, slot), group.slot);
      if (slot != group.slot && !copies) continue;
      SL_ASSIGN(std::unique_ptr<File> file, host_.disk.Create(fmt::format("{}-{}", number, slot)));
      SL_TRY(
          group.shards.try_emplace(slot, host_.executor, std::move(file), geometry_.shard_bytes())
              .first->second.pages.Format());
    }
  }
  return {};
}

Mask BaselineNode::Followers(const Group& group, int slot) const {
  if (scheme_ != Baseline::kReplication) return geometry_.parity_mask();
  return PlaceLog(geometry_, group.config, slot).holders();
}

Task<Result<Reply>> BaselineNode::Call(const Group& group, int to, Request request) {
  request.set_group(
      std::ranges::find_if(groups_, [&](const Group& each) { return &each == &group; }) -
      groups_.begin());
  return peers_.Call(group.config.members(to), std::move(request));
}

Task<Status> BaselineNode::CallEach(const Group& group, Mask slots, const Request& request) {
  std::vector<Task<Result<Reply>>> calls;
  for (const int to : BitsOf(slots)) calls.push_back(Call(group, to, request));
  return AllOk(host_.executor, std::move(calls));
}

Reply BaselineNode::Locate() const {
  Reply reply;
  VolumeView& volume = *reply.add_volumes();
  *volume.mutable_spec() = geometry_.spec();
  for (const Group& group : groups_) {
    GroupView& view = *volume.add_groups();
    view.set_group(volume.groups_size() - 1);
    view.set_epoch(1);
    view.set_running(true);
    view.set_leader(group.config.members(0).address());
    for (int slot = 0; slot < geometry_.data_slots(); ++slot) {
      view.add_heads(group.config.members(slot).address());
    }
  }
  return reply;
}

Task<Result<Reply>> BaselineNode::Handle(Request request) {
  if (request.has_locate()) co_return Locate();
  Group& group = groups_.at(request.group());
  if (request.has_read()) co_return co_await Read(group, request.read());
  if (request.write().probe()) co_return Reply();
  if (request.has_write()) co_return co_await Write(group, std::move(*request.mutable_write()));
  if (request.has_append()) co_return co_await Append(group, std::move(*request.mutable_append()));
  if (request.has_cut()) co_return co_await Apply(group, request.cut());
  if (request.has_scrub()) co_return co_await Scrub(group);
  if (request.has_digest()) co_return co_await Digest(group, request.digest());
  if (request.has_nudge()) {
    const Semaphore::Permit permit = co_await group.head->writing.Acquire();
    SL_CO_TRY(co_await EndRound(group, /*waits=*/true));
  } else if (scheme_ != Baseline::kInPlace) {
    request.mutable_nudge();
    SL_CO_TRY(co_await CallEach(group, geometry_.data_mask(), request));
  }
  co_return Reply();
}

Task<Result<Patch>> BaselineNode::Load(Shard& shard, Extents extents) {
  Patch patch(extents);
  Extents damaged;
  SL_CO_TRY(co_await host_.disk.Run(Disk::Lane::kOther, [&] {
    patch.Add(1, shard.pages.Read(extents, damaged));
    return damaged.empty() ? Status() : Error{ErrorCode::kCorrupt, "a page is damaged"};
  }));
  co_return patch;
}

Task<Status> BaselineNode::Add(Shard& shard, uint8_t coefficient, Patch delta) {
  Patch scaled;
  scaled.Add(coefficient, delta);
  host_.overwritten_bytes += update::TotalBytes(update::RoundOut(delta.extents(), kPageBytes));
  const Semaphore::Permit lock = co_await shard.lock.Acquire();
  co_return co_await host_.disk.Run(Disk::Lane::kOther, [&]() -> Status {
    std::vector<uint32_t> old_checksums;
    Extents damaged;
    SL_ASSIGN(const Pages pages, shard.pages.Add(scaled, old_checksums, damaged));
    SL_TRY(shard.pages.Store(pages));
    return shard.file->Sync();
  });
}

// Only pages that it covers in part are read.
Task<Status> BaselineNode::Overwrite(Shard& shard, Patch bytes) {
  const Extents whole = update::RoundOut(bytes.extents(), kPageBytes);
  host_.overwritten_bytes += update::TotalBytes(whole);
  const Semaphore::Permit lock = co_await shard.lock.Acquire();
  co_return co_await host_.disk.Run(Disk::Lane::kOther, [&]() -> Status {
    Extents damaged;
    Patch pages = whole == bytes.extents() ? Patch(whole) : shard.pages.Load(whole, damaged).bytes;
    for (const Extent run : bytes.extents())
      std::ranges::copy(bytes.At(run), pages.At(run).begin());
    std::vector<uint32_t> checksums;
    for (size_t at = 0; at < pages.packed().size(); at += kPageBytes) {
      checksums.push_back(PageChecksum(AsBytes(pages.packed()).subspan(at, kPageBytes)));
    }
    SL_TRY(shard.pages.Store({std::move(pages), std::move(checksums)}));
    return shard.file->Sync();
  });
}

// The benchmarks read only after a commit.
Task<Result<Reply>> BaselineNode::Read(Group& group, Request::Access access) {
  const Extents range(1, {access.offset(), access.bytes()});
  SL_CO_ASSIGN(Patch patch, co_await Load(group.shards.at(group.slot), range));
  co_return ReplyWith(std::move(patch));
}

Task<Result<Reply>> BaselineNode::Write(Group& group, Request::Access access) {
  Head& head = *group.head;
  const Semaphore::Permit permit = co_await head.writing.Acquire();
  const Mask followers = Followers(group, group.slot);
  const Extent range{access.offset(), access.data().size()};
  const auto tell = [&](uint64_t offset, ByteView data, Mask kind) {
    return CallEach(group, followers, AppendOf(group.slot, head.round, offset, data, kind));
  };
  std::vector<Task<Status>> steps;
  if (scheme_ == Baseline::kReplication) {
    steps.push_back(tell(range.offset, AsBytes(access.data()), 0));
  } else {
    Shard& shard = group.shards.at(group.slot);
    SL_CO_ASSIGN(const Patch old, co_await Load(shard, Extents(1, range)));
    Patch delta = PatchOf(range.offset, access.data());
    delta.Add(1, old);
    const bool is_parix = scheme_ == Baseline::kParix;
    steps.push_back(tell(range.offset, is_parix ? AsBytes(access.data()) : delta.At(range), 0));
    for (const Extent first : is_parix ? head.written.Outside(range, 0) : Extents()) {
      steps.push_back(tell(first.offset, old.At(first), kOriginal));
    }
    steps.push_back(Overwrite(shard, PatchOf(range.offset, access.data())));
  }
  SL_CO_TRY(co_await AllOk(host_.executor, std::move(steps)));
  if (scheme_ == Baseline::kInPlace) co_return Reply();
  head.written.Put({range, 1, true});
  head.logged_bytes =
      scheme_ == Baseline::kParityLog ? head.logged_bytes + range.bytes : head.written.bytes();
  if (head.logged_bytes >= limits_.due_bytes) SL_CO_TRY(co_await EndRound(group, /*waits=*/false));
  co_return Reply();
}

// One round is applied while the next fills.
Task<Status> BaselineNode::EndRound(Group& group, bool waits) {
  Head& head = *group.head;
  Semaphore::Permit permit = co_await head.applying.Acquire();
  if (std::exchange(head.logged_bytes, 0) == 0) co_return Status();
  head.written = {};
  Task<Status> applying = ApplyRound(group, head.round++, std::move(permit));
  if (waits) co_return co_await applying;
  host_.executor.Spawn(std::move(applying));
  co_return Status();
}

Task<Status> BaselineNode::ApplyRound(Group& group, uint64_t round, Semaphore::Permit permit) {
  const Semaphore::Permit held = std::move(permit);
  Request request;
  request.mutable_cut()->set_slot(group.slot);
  request.mutable_cut()->set_batch(round);
  co_return co_await CallEach(group, Followers(group, group.slot), request);
}

Task<Result<Reply>> BaselineNode::Append(Group& group, Request::Append append) {
  const int slot = static_cast<int>(append.slot());
  if (scheme_ == Baseline::kInPlace) {
    SL_CO_TRY(co_await Add(group.shards.at(group.slot), geometry_.code().row(group.slot)[slot],
                           PatchOf(append.offset(), append.data())));
    co_return Reply();
  }
  Round& round = group.rounds[{slot, append.sequence()}];
  std::unique_ptr<LogCopy>& copy = append.forward() == kOriginal ? round.original : round.latest;
  LogCopy alone(host_, log_, 1);
  if (!copy) copy = std::make_unique<LogCopy>(host_, log_, 1);
  LogCopy& target = scheme_ == Baseline::kParityLog ? alone : *copy;
  std::vector<LogCopy::Write> writes(1, {++sequence_, append.offset(), AsBytes(append.data())});
  SL_CO_TRY(co_await target.Append(std::move(writes)));
  for (const auto& [offset, piece] : alone.index().pieces()) round.deltas.push_back(piece.place);
  co_return Reply();
}

Task<Result<Reply>> BaselineNode::Apply(Group& group, Request::Cut cut) {
  const int slot = static_cast<int>(cut.slot());
  const Round round = std::move(group.rounds.extract({slot, cut.batch()}).mapped());
  SL_CO_ASSIGN(Patch sum, co_await ReadAll(*round.latest));
  if (scheme_ == Baseline::kReplication) {
    SL_CO_TRY(co_await Overwrite(group.shards.at(slot), std::move(sum)));
    co_return Reply();
  }
  if (round.original) {
    SL_CO_ASSIGN(const Patch original, co_await ReadAll(*round.original));
    sum.Add(1, original);
  }
  SL_CO_TRY(co_await host_.disk.Run(Disk::Lane::kOther, [&]() -> Status {
    Extents all;
    for (const auto& record : round.deltas) {
      all = update::Union(all, {{record->entry.offset, record->entry.bytes}});
    }
    sum.Add(1, Patch(all));
    std::vector<uint8_t> buffer;
    for (const auto& record : round.deltas) {
      SL_ASSIGN(const ByteView delta, record->Read(buffer));
      const MutableByteView into = sum.At({record->entry.offset, delta.size()});
      std::ranges::transform(into, delta, into.begin(), std::bit_xor());
    }
    return {};
  }));
  SL_CO_TRY(co_await Add(group.shards.at(group.slot), geometry_.code().row(group.slot)[slot],
                         std::move(sum)));
  co_return Reply();
}

// `bytes` names the slot.
Task<Result<Reply>> BaselineNode::Digest(Group& group, Request::Sweep sweep) {
  const ShardFile& pages = group.shards.at(static_cast<int>(sweep.bytes())).pages;
  Fingerprinter fingerprinter(sweep.seed());
  SL_CO_TRY(co_await host_.disk.Run(Disk::Lane::kOther, [&] {
    const Extents whole = {{0, geometry_.shard_bytes()}};
    Extents damaged;
    for (uint64_t at = pages.NextData(0); at < whole[0].end(); at = pages.NextData(at + kMiB)) {
      const Patch patch = pages.Read(update::Clip(whole, {at, kMiB}), damaged);
      for (const Extent run : patch.extents()) fingerprinter.Absorb(run.offset, patch.At(run));
    }
    return Status();
  }));
  const stripeline::Digest digest = fingerprinter.Finish();
  Reply reply;
  reply.set_data(digest.data(), digest.size());
  co_return reply;
}

Task<Result<Reply>> BaselineNode::Scrub(Group& group) {
  const bool replicates = scheme_ == Baseline::kReplication;
  Request request;
  request.mutable_digest()->set_seed(host_.random());
  std::map<int, stripeline::Digest> digests;
  bool agree = true;
  for (int slot = 0; slot < (replicates ? geometry_.data_slots() : geometry_.slots()); ++slot) {
    request.mutable_digest()->set_bytes(slot);
    const std::vector<int> holders = BitsOf(replicates ? Followers(group, slot) : Bit(slot));
    for (const int holder : holders) {
      SL_CO_ASSIGN(const Reply reply, co_await Call(group, holder, request));
      stripeline::Digest digest{};
      std::ranges::copy(reply.data(), digest.begin());
      agree = agree && digests.emplace(slot, digest).first->second == digest;
    }
  }
  if (agree && IsCodeword(geometry_.code(), digests)) co_return Reply();
  co_return Error{ErrorCode::kDisputed, "the baseline's shards disagree"};
}

}  // namespace stripeline::probe
