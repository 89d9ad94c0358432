// The functions of stripeline.h for an index of writes.
#include <span>

#include "client/reads/c_errors.h"
#include "update/write_index.h"

using stripeline::Status;
using stripeline::client::Guarded;
using stripeline::client::Invalid;

struct stripeline_index {
  // A write's place less its offset, which holds for any part of it.
  stripeline::update::WriteIndex<uint64_t> shifts;
  uint64_t writes = 0;
};

namespace {

Status CheckRange(uint64_t offset, uint64_t bytes) {
  constexpr uint64_t kEnd = uint64_t{1} << 62;
  if (offset <= kEnd && bytes <= kEnd - offset) return {};
  return Invalid("a range must end by 2^62");
}

}  // namespace

stripeline_status stripeline_index_open(stripeline_index** index) {
  return Guarded([&]() -> Status {
    if (index == nullptr) return Invalid("`index` is NULL");
    *index = new stripeline_index();
    return {};
  });
}

void stripeline_index_close(stripeline_index* index) { delete index; }

stripeline_status stripeline_index_put(stripeline_index* index, const stripeline_piece* write) {
  return Guarded([&]() -> Status {
    if (index == nullptr || write == nullptr) return Invalid("`index` or `write` is NULL");
    SL_TRY(CheckRange(write->offset, write->bytes));
    index->shifts.Put(
        {{write->offset, write->bytes}, ++index->writes, write->place - write->offset});
    return {};
  });
}

stripeline_status stripeline_index_find(const stripeline_index* index, uint64_t offset,
                                        uint64_t bytes, stripeline_piece* pieces, size_t* count) {
  return Guarded([&]() -> Status {
    if (index == nullptr || pieces == nullptr || count == nullptr) {
      return Invalid("`index`, `pieces` or `count` is NULL");
    }
    SL_TRY(CheckRange(offset, bytes));
    const std::span room(pieces, *count);
    *count = 0;
    for (const auto& piece : index->shifts.Within({offset, bytes}, bytes == 0 ? 0 : room.size())) {
      room[(*count)++] = {piece.extent.offset, piece.extent.bytes,
                          piece.extent.offset + piece.place};
    }
    return {};
  });
}
