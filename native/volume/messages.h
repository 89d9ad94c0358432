// The engine's types are the messages of volume.proto.
#pragma once

#include <bit>

#include "base/result.h"
#include "update/patch.h"
#include "wire/volume.pb.h"

namespace stripeline::volume {

using update::Extent;
using update::Extents;
using update::Patch;
using wire::volume::Batch;
using wire::volume::Config;
using wire::volume::GroupView;
using wire::volume::LogPlace;
using wire::volume::Member;
using wire::volume::Progress;
using wire::volume::Promise;
using wire::volume::Reply;
using wire::volume::Request;
using wire::volume::Span;
using wire::volume::Spec;
using wire::volume::State;
using wire::volume::VolumeView;

using Mask = uint64_t;
inline constexpr Mask kEverything = ~Mask{0};

constexpr Mask Bit(uint32_t number) { return Mask{1} << number; }
constexpr Mask FirstBits(int count) { return count == 64 ? kEverything : Bit(count) - 1; }
constexpr bool Has(Mask mask, uint32_t number) { return number < 64 && (mask & Bit(number)) != 0; }
std::vector<int> BitsOf(Mask mask);

// The batch ids and sequence numbers of an epoch count up from here.
constexpr uint64_t FirstIdOf(uint64_t epoch) { return epoch << 32; }
constexpr uint64_t EpochOf(uint64_t id) { return id >> 32; }

using Numbers = google::protobuf::RepeatedField<uint64_t>;
void PutExtents(const Extents& extents, Numbers& out);
// kProtocol unless they end by `end`, and touch no more pages than two batches. They may touch.
Result<Extents> TakeExtents(const Numbers& numbers, uint64_t end);

Reply ReplyWith(Patch patch);
Result<Patch> TakePatch(Reply& reply, uint64_t end);

// A reply's error, as an error, and back.
Result<Reply> Unwrap(Reply reply);
Reply Wrap(Result<Reply> outcome);

Error Malformed(std::string_view what);

}  // namespace stripeline::volume
