#include "volume/messages.h"

#include "volume/settings.h"
#include "wire/convert.h"

namespace stripeline::volume {

std::vector<int> BitsOf(Mask mask) {
  std::vector<int> bits;
  for (; mask != 0; mask &= mask - 1) bits.push_back(std::countr_zero(mask));
  return bits;
}

void PutExtents(const Extents& extents, Numbers& out) {
  uint64_t end = 0;
  for (const Extent extent : extents) {
    out.Add(extent.offset - end);
    out.Add(extent.bytes);
    end = extent.end();
  }
}

Result<Extents> TakeExtents(const Numbers& numbers, uint64_t end) {
  Extents extents;
  uint64_t position = 0;
  for (int i = 0; i + 1 < numbers.size(); i += 2) {
    const uint64_t gap = numbers[i];
    const uint64_t bytes = numbers[i + 1];
    if (gap > end - position || bytes == 0 || bytes > end - position - gap) {
      return Malformed("a range outside its shard");
    }
    extents.push_back({position + gap, bytes});
    position = extents.back().end();
  }
  if (update::TotalBytes(update::RoundOut(extents, kPageBytes)) > 2 * kMaxBatchBytes) {
    return Malformed("too many pages");
  }
  return extents;
}

Reply ReplyWith(Patch patch) {
  Reply reply;
  PutExtents(patch.extents(), *reply.mutable_extents());
  reply.set_data(std::move(patch).TakePacked());
  return reply;
}

Result<Patch> TakePatch(Reply& reply, uint64_t end) {
  SL_ASSIGN(const Extents extents, TakeExtents(reply.extents(), end));
  if (update::TotalBytes(extents) != reply.data().size()) return Malformed("a patch's length");
  return Patch(update::Union(extents, {}), std::move(*reply.mutable_data()));
}

Result<Reply> Unwrap(Reply reply) {
  if (reply.has_error()) return stripeline::Decode(reply.error());
  return reply;
}

Reply Wrap(Result<Reply> outcome) {
  if (outcome.ok()) return *std::move(outcome);
  Reply reply;
  *reply.mutable_error() = Encode(outcome.error());
  return reply;
}

Error Malformed(std::string_view what) {
  return MakeError(ErrorCode::kProtocol, "a message about a volume is malformed: {}", what);
}

}  // namespace stripeline::volume
