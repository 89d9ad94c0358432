#include "helper/state_file.h"

#include "base/bytes.h"
#include "base/crc.h"
#include "base/file.h"

namespace stripeline {
namespace {

constexpr uint8_t kStateVersion = 1;
constexpr size_t kStateHeaderBytes = 5;
constexpr size_t kMaxStateBytes = 32 * kMiB;

}  // namespace

std::string ToVersionedFile(uint8_t version, const google::protobuf::MessageLite& message) {
  const std::string body = message.SerializeAsString();
  std::string header(kStateHeaderBytes, static_cast<char>(version));
  StoreBigEndian(reinterpret_cast<uint8_t*>(&header[1]), Crc32c(AsBytes(body)));
  return header + body;
}

bool ParseVersionedFile(uint8_t version, const std::string& content,
                        google::protobuf::MessageLite& message) {
  const ByteView bytes = AsBytes(content);
  if (bytes.size() < kStateHeaderBytes || bytes[0] != version) return false;
  const ByteView body = bytes.subspan(kStateHeaderBytes);
  return LoadBigEndian<uint32_t>(&bytes[1]) == Crc32c(body) &&
         message.ParseFromArray(body.data(), static_cast<int>(body.size()));
}

Status ReadStateFile(const std::string& path, google::protobuf::MessageLite& message) {
  const Result<std::string> content = ReadWholeFile(path, kMaxStateBytes);
  if (!content.ok()) {
    return content.error().code == ErrorCode::kNotFound ? Status() : content.error();
  }
  const ByteView bytes = AsBytes(*content);
  if (!bytes.empty() && bytes[0] > kStateVersion) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "{} has format version {}, from a later release; run that release", path,
                     bytes[0]);
  }
  if (!ParseVersionedFile(kStateVersion, *content, message)) {
    return MakeError(ErrorCode::kCorrupt,
                     "{} is damaged; remove it, and the coordinator will send its records again",
                     path);
  }
  return {};
}

Status WriteStateFile(const std::string& path, const google::protobuf::MessageLite& message) {
  return ReplaceFile(path, ToVersionedFile(kStateVersion, message));
}

}  // namespace stripeline
