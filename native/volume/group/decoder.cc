#include "volume/group/decoder.h"

#include "base/log.h"

namespace stripeline::volume {
namespace {

constexpr Millis kBetweenTries{2};

// Those that were current come first, and then those of this rack. Each rack's stand together, so
// that a sum enters it once.
std::vector<int> RankSources(const Term& term, Mask slots, Mask regions) {
  std::vector<int> sources = BitsOf(slots);
  const std::string& own_rack = term.config.members(term.slot).rack();
  std::ranges::stable_sort(sources, {}, [&](int slot) {
    const std::string_view rack = term.config.members(slot).rack();
    return std::tuple((term.config.stale(slot) & regions) != 0, rack != own_rack, rack,
                      slot != term.slot);
  });
  return sources;
}

// Asks again while a batch has reached only some of the sources.
Task<Result<Reply>> AskForSum(Term& term, Request::Sum sum) {
  const int last = static_cast<int>(*sum.slots().rbegin());
  const TimePoint deadline = term.host.Now() + kCallPatience;
  while (term.host.Now() < deadline) {
    Request request;
    *request.mutable_sum() = sum;
    SL_CO_ASSIGN(Reply reply, co_await term.Call(last, std::move(request)));
    if (!reply.more()) co_return reply;
    co_await term.host.executor.Sleep(kBetweenTries);
  }
  co_return term.End(MakeError(ErrorCode::kTimedOut, "its shards do not reach the same batch"));
}

Request::Sum SumOf(const std::vector<int>& sources, const Row& coefficients,
                   const Extents& extents) {
  Request::Sum sum;
  PutExtents(extents, *sum.mutable_extents());
  sum.mutable_slots()->Add(sources.rbegin(), sources.rend());
  sum.mutable_coefficients()->assign(coefficients.rbegin(), coefficients.rend());
  return sum;
}

// Different sources may be damaged in different pages.
Task<Result<Decoded>> DecodeInHalves(Term& term, int slot, Extents extents) {
  const uint64_t first = extents.front().offset / kPageBytes;
  const uint64_t last = (extents.back().end() - 1) / kPageBytes;
  Decoded whole;
  whole.next_data = extents.back().end();
  if (first == last) {
    whole.lost = extents;
    co_return whole;
  }
  const uint64_t middle = (first + last + 1) / 2 * kPageBytes;
  const std::array<Extent, 2> halves = {Extent{0, middle}, Extent{middle, UINT64_MAX - middle}};
  for (const Extent half : halves) {
    SL_CO_ASSIGN(const Decoded part, co_await Decode(term, slot, update::Clip(extents, half)));
    whole.patch.Add(1, part.patch);
    whole.lost = update::Union(whole.lost, part.lost);
  }
  co_return whole;
}

// Returns whether `slot`, at the batches `own`, agrees with the sources before it.
bool MergeVersions(Numbers& agreed, const Numbers& own, int slot) {
  agreed.Resize(own.size(), 0);
  const bool is_parity = slot >= own.size();
  for (int each = 0; each < own.size(); ++each) {
    if (!is_parity && each != slot) continue;
    if (agreed[each] != 0 && agreed[each] != own[each] + 1) return false;
    agreed[each] = own[each] + 1;
  }
  return true;
}

}  // namespace

Task<Result<Decoded>> Decode(Term& term, int slot, Extents extents) {
  const Code& code = term.geometry.code();
  const Mask regions = term.geometry.RegionsOf(extents);
  Mask usable = term.config.present() & ~Bit(slot);
  while (std::popcount(usable) >= code.data_units()) {
    std::vector<int> sources = RankSources(term, usable, regions);
    sources.resize(code.data_units());
    Matrix known;
    for (const int source : sources) known.push_back(code.row(source));
    SL_CO_ASSIGN(const Matrix rows, SolveCombination(known, Matrix(1, code.row(slot))));
    SL_CO_ASSIGN(Reply reply, co_await AskForSum(term, SumOf(sources, rows[0], extents)));
    if (reply.unfit() != 0) {
      if (!Has(usable, reply.unfit() - 1)) co_return Malformed("an unfit source");
      usable &= ~Bit(reply.unfit() - 1);
      continue;
    }
    Decoded decoded;
    decoded.next_data = reply.next();
    SL_CO_ASSIGN(decoded.patch, TakePatch(reply, term.geometry.shard_bytes()));
    term.host.note(Event::kDecoded);
    co_return decoded;
  }
  co_return co_await DecodeInHalves(term, slot, std::move(extents));
}

Task<Result<Patch>> ReadCommitted(Term& term, int slot, Extents extents) {
  if (extents.empty()) co_return Patch();
  if (Has(term.config.present(), slot)) {
    const Request::Sum alone = SumOf({slot}, {1}, extents);
    SL_CO_ASSIGN(Reply reply, co_await AskForSum(term, alone));
    if (reply.unfit() == 0) co_return TakePatch(reply, term.geometry.shard_bytes());
  }
  SL_CO_ASSIGN(Decoded decoded, co_await Decode(term, slot, std::move(extents)));
  if (decoded.lost.empty()) co_return std::move(decoded.patch);
  co_return MakeError(ErrorCode::kUnrecoverable,
                      "too many shards of group {} are damaged or absent at byte {}; start any "
                      "helper that is down",
                      term.replica->state().group(), decoded.lost.front().offset);
}

Task<Result<Reply>> AddShare(Term& term, Request::Sum sum) {
  SL_CO_ASSIGN(Extents extents, TakeExtents(sum.extents(), term.geometry.shard_bytes()));
  if (extents.empty() || sum.slots().empty() ||
      sum.coefficients().size() != static_cast<size_t>(sum.slots_size()) ||
      sum.slots_size() > term.geometry.slots()) {
    co_return Malformed("a sum");
  }
  Reply unfit;
  unfit.set_unfit(term.slot + 1);
  if ((term.replica->state().stale() & term.geometry.RegionsOf(extents)) != 0) co_return unfit;

  const auto coefficient = static_cast<uint8_t>(sum.coefficients().back());
  sum.mutable_coefficients()->pop_back();
  sum.mutable_slots()->RemoveLast();
  const Future<Replica::Reading> own(term.host.executor,
                                     term.replica->Read(update::Union(extents, {})));
  Result<Reply> before = Reply();
  before->set_next(UINT64_MAX);
  if (!sum.slots().empty()) {
    const int previous = static_cast<int>(*sum.slots().rbegin());
    Request request;
    *request.mutable_sum() = std::move(sum);
    before = co_await term.Call(previous, std::move(request));
  }
  Replica::Reading reading = co_await own.Take();
  SL_CO_TRY(term.outcome());
  SL_CO_TRY(term.host.failure);
  if (!reading.damaged.empty()) {
    ReportDamage(term, reading.damaged);
    co_return unfit;
  }
  if (before->unfit() != 0 || before->more()) co_return before;

  SL_CO_ASSIGN(Patch total, TakePatch(*before, term.geometry.shard_bytes()));
  if (total.empty() && coefficient == 1) {
    total = std::move(reading.patch);
  } else {
    total.Add(coefficient, reading.patch);
  }
  Reply reply = ReplyWith(std::move(total));
  reply.set_next(std::min(before->next(), reading.next_data));
  // Its holes mean nothing where it is stale.
  for (const int number : BitsOf(term.replica->state().stale())) {
    const uint64_t start = term.geometry.Region(number).offset;
    if (start >= extents.back().end()) reply.set_next(std::min(reply.next(), start));
  }
  *reply.mutable_versions() = before->versions();
  reply.set_more(!MergeVersions(*reply.mutable_versions(), reading.versions, term.slot));
  co_return reply;
}

void ReportDamage(Term& term, const Extents& pages) {
  if (pages.empty()) return;
  term.host.note(Event::kPageDamaged);
  Log(LogLevel::kWarning, "volume {}: group {} has {} damaged bytes here, from byte {} on",
      term.geometry.spec().name(), term.replica->state().group(), update::TotalBytes(pages),
      pages.front().offset);
  Request request;
  Span& damage = *request.mutable_nudge()->mutable_damage();
  damage.set_slot(term.slot);
  PutExtents(pages, *damage.mutable_extents());
  term.Tell(static_cast<int>(term.config.leader()), std::move(request));
}

}  // namespace stripeline::volume
