#include "volume/disk/log_copy.h"

namespace stripeline::volume {

Task<Status> LogCopy::Append(std::vector<Write> writes) {
  const uint32_t most = log_.max_record_bytes();
  std::vector<Future<Result<WriteLog::RecordPtr>>> appends;
  for (auto& [sequence, offset, data] : writes) {
    while (!data.empty()) {
      // Records end on round offsets, so a crash never tears a page.
      const auto bytes = static_cast<uint32_t>(std::min(data.size(), most - offset % most));
      appends.push_back(log_.Append({id_, sequence, offset, bytes}, data.first(bytes)));
      offset += bytes;
      data = data.subspan(bytes);
    }
  }
  for (const auto& append : appends) co_await append.Await();
  Status outcome;
  for (const auto& append : appends) {
    const Result<WriteLog::RecordPtr>& record = append.value();
    if (record.ok()) {
      Restore(*record);
    } else {
      outcome = record.error();
    }
  }
  co_return outcome;
}

void LogCopy::Restore(const WriteLog::RecordPtr& record) {
  index_.Put({{record->entry.offset, record->entry.bytes}, record->entry.sequence, record});
}

Task<Result<Patch>> LogCopy::Read(Index::Pieces pieces) {
  Patch patch;
  if (pieces.empty()) co_return patch;
  const Status read = co_await host_.disk.Run(Disk::Lane::kOther, [&]() -> Status {
    std::vector<uint8_t> buffer;
    for (const auto& [extent, sequence, record] : pieces) {
      SL_ASSIGN(const ByteView data, record->Read(buffer));
      patch.Append(extent.offset, data.subspan(extent.offset - record->entry.offset, extent.bytes));
    }
    return {};
  });
  if (read.ok()) co_return patch;
  if (!std::exchange(damaged_, true)) host_.note(Event::kLogDamaged);
  co_return read.error().Within(host_.self.name());
}

Task<Status> LogCopy::Vacate(const WriteLog::Unit& unit) {
  Index::Pieces pieces;
  for (const auto& [offset, piece] : index_.pieces()) {
    if (&piece.place->unit == &unit) pieces.push_back(piece);
  }
  SL_CO_ASSIGN(const Patch patch, co_await Read(pieces));
  std::vector<Write> writes;
  for (const auto& piece : pieces) {
    writes.push_back({piece.sequence, piece.extent.offset, patch.At(piece.extent)});
  }
  co_return co_await Append(std::move(writes));
}

}  // namespace stripeline::volume
