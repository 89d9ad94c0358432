#include "volume/disk/sealed_record.h"

#include "base/crc.h"

namespace stripeline::volume {
namespace {

constexpr uint8_t kVersion = 1;
constexpr size_t kLengthAt = 4;
constexpr size_t kSerialAt = 8;
constexpr size_t kCrcAt = 16;
constexpr size_t kHeaderBytes = 20;

uint32_t CrcOf(ByteView place) {
  return Crc32c(place.subspan(kHeaderBytes), Crc32c(place.first(kCrcAt)));
}

// Empty unless it is sound.
Result<std::vector<uint8_t>> ReadPlace(File& file, uint64_t offset) {
  std::vector<uint8_t> place(kHeaderBytes);
  Status read = file.Read(offset, place);
  const auto length = LoadBigEndian<uint32_t>(&place[kLengthAt]);
  if (read.ok() && length <= SealedRecord::kPlaceBytes - kHeaderBytes) {
    place.resize(kHeaderBytes + length);
    read = file.Read(offset, place);
    if (read.ok() && LoadBigEndian<uint32_t>(&place[kCrcAt]) == CrcOf(place)) return place;
  }
  if (!read.ok() && read.error().code != ErrorCode::kCorrupt) return read.error();
  return std::vector<uint8_t>();
}

}  // namespace

Status SealedRecord::Load(google::protobuf::MessageLite& record) {
  std::vector<uint8_t> newest;
  for (uint64_t offset = 0; offset < kFileBytes; offset += kPlaceBytes) {
    SL_ASSIGN(std::vector<uint8_t> place, ReadPlace(file_, offset));
    if (place.empty() || LoadBigEndian<uint64_t>(&place[kSerialAt]) <= serial_) continue;
    serial_ = LoadBigEndian<uint64_t>(&place[kSerialAt]);
    newest = std::move(place);
  }
  if (!newest.empty() && newest[0] != kVersion) return FromLaterRelease("its record", newest[0]);
  if (newest.empty() || !record.ParseFromArray(newest.data() + kHeaderBytes,
                                               static_cast<int>(newest.size() - kHeaderBytes))) {
    return MakeError(ErrorCode::kNotFound, "it has no sound record");
  }
  return {};
}

Status SealedRecord::Save(const std::string& record) {
  if (serial_ == UINT64_MAX) return MalformedFile("the serial number of a record");
  if (record.size() > kPlaceBytes - kHeaderBytes) {
    return MakeError(ErrorCode::kDisk, "a record of {} bytes is too long", record.size());
  }
  std::vector<uint8_t> place(kHeaderBytes + record.size());
  place[0] = kVersion;
  StoreBigEndian<uint32_t>(&place[kLengthAt], record.size());
  StoreBigEndian<uint64_t>(&place[kSerialAt], serial_ + 1);
  std::ranges::copy(record, place.begin() + kHeaderBytes);
  StoreBigEndian<uint32_t>(&place[kCrcAt], CrcOf(place));
  const uint64_t first = serial_ % 2 * kPlaceBytes;
  SL_TRY(file_.Write(first, place));
  SL_TRY(file_.Write(first + 2 * kPlaceBytes, place));
  SL_TRY(file_.Sync());
  ++serial_;
  return {};
}

Error MalformedFile(std::string_view what) {
  return MakeError(ErrorCode::kProtocol,
                   "{} is malformed; move the folder away, and other helpers will rebuild it",
                   what);
}

Error FromLaterRelease(std::string_view what, int version) {
  return MakeError(ErrorCode::kProtocol, "{} has format {}; run the later release that wrote it",
                   what, version);
}

}  // namespace stripeline::volume
