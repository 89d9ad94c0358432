#include "cli/rebuild/input_block.h"

#include <fcntl.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <utility>

#include "base/text.h"
#include "store/block_files.h"

namespace stripeline::cli {
namespace {

namespace fs = std::filesystem;

// The STAMP of a name that reads `prefix` STAMP ".meta".
std::optional<uint64_t> StampOf(std::string_view name, std::string_view prefix) {
  if (!name.starts_with(prefix)) return std::nullopt;
  uint64_t stamp = 0;
  const auto [end, error] =
      std::from_chars(name.data() + prefix.size(), name.data() + name.size(), stamp);
  if (error != std::errc() || name.substr(end - name.data()) != ".meta") return std::nullopt;
  return stamp;
}

// Empty if there is none.
std::string FindChecksumFile(const fs::path& block) {
  std::error_code error;
  if (std::string plain = block.string() + ".meta"; fs::exists(plain, error)) return plain;

  const std::string prefix = block.filename().string() + "_";
  std::pair<uint64_t, std::string> latest;
  fs::directory_iterator entry(block.has_parent_path() ? block.parent_path() : ".", error);
  for (; !error && entry != fs::directory_iterator(); entry.increment(error)) {
    if (const std::optional<uint64_t> stamp = StampOf(entry->path().filename().string(), prefix)) {
      latest = std::max(latest, {*stamp, entry->path()});
    }
  }
  return latest.second;
}

Result<Fd> OpenRegularFile(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  SL_ASSIGN(Fd file, OpenFile(path, O_RDONLY | O_NONBLOCK));
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) {
    return MakeError(ErrorCode::kNotFound, "{} is not a regular file", path);
  }
  return file;
}

}  // namespace

InputBlock::InputBlock(int index, std::string path, uint64_t bytes)
    : index_(index), path_(std::move(path)), bytes_(bytes) {}

Result<InputBlock> InputBlock::Open(BlockFormat format, int index, const std::string& path,
                                    uint64_t bytes) {
  InputBlock input(index, path, bytes);
  const Status status = input.OpenFiles(format);
  if (!status.ok()) return input.Explain(status.error());
  return input;
}

Status InputBlock::CheckLength(uint64_t found_bytes) const {
  if (found_bytes == bytes_) return {};
  return MakeError(ErrorCode::kInvalidArgument, "it has {} bytes, but this block must have {}",
                   found_bytes, bytes_);
}

Status InputBlock::OpenChunk(Fd file) {
  SL_ASSIGN(const QfsChunkHeader header, ReadQfsChunkHeader(file));
  SL_TRY(CheckLength(header.bytes));
  const std::string name = fs::path(path_).filename();
  const std::string prefix = fmt::format("{}.{}.", header.file, header.id);
  if (name.starts_with(prefix) &&
      ParseUnsigned(name.substr(prefix.size())).value_or(header.version) != header.version) {
    return MakeError(ErrorCode::kCorrupt, "its header has version {}, which its name has not",
                     header.version);
  }
  SL_ASSIGN(checked_, ReadQfsChunk({std::move(file)},
                                   {.id = header.id, .generation = header.version, .bytes = bytes_},
                                   nullptr));
  chunk_ = header;
  return {};
}

Status InputBlock::OpenFiles(BlockFormat format) {
  SL_ASSIGN(Fd data, OpenRegularFile(path_));
  SL_ASSIGN(const uint64_t file_bytes, FileSize(data));
  if (format == BlockFormat::kQfs && (file_bytes != bytes_ || HasQfsChunkMagic(data))) {
    return OpenChunk(std::move(data));
  }
  SL_TRY(CheckLength(file_bytes));
  if (format == BlockFormat::kHdfs) meta_path_ = FindChecksumFile(path_);
  if (meta_path_.empty()) {
    unchecked_ = std::move(data);
    return {};
  }
  SL_ASSIGN(Fd meta, OpenRegularFile(meta_path_));
  SL_ASSIGN(checked_, ReadBlockFiles({std::move(data), std::move(meta)}, bytes_, nullptr));
  return {};
}

bool InputBlock::has_checksums() const {
  return chunk_ || (checked_ && checked_->layout().type != ChecksumLayout::Type::kNone);
}

std::optional<ChecksumLayout> InputBlock::layout() const {
  if (!checked_) return std::nullopt;
  return checked_->layout();
}

bool InputBlock::Occupies(const std::string& path) const {
  std::error_code ignored;
  return fs::equivalent(path, path_, ignored) || fs::equivalent(path, meta_path_, ignored);
}

Status InputBlock::Read(uint64_t offset, MutableByteView out) {
  const size_t stored_bytes = std::min(out.size(), bytes_ - std::min(bytes_, offset));
  std::fill(out.begin() + stored_bytes, out.end(), 0);
  if (stored_bytes == 0) return {};
  out = out.first(stored_bytes);
  const Status status = checked_ ? checked_->Read(offset, out) : ReadAt(unchecked_, offset, out);
  if (!status.ok()) return Explain(status.error());
  return {};
}

Error InputBlock::Explain(const Error& error) const {
  std::string remedy = "check the path and its permissions, or leave this input out";
  if (!meta_path_.empty() && (checked_ || error.code != ErrorCode::kDisk)) {
    remedy = fmt::format("leave this input out, or move {} away to use it unchecked", meta_path_);
  } else if (error.code == ErrorCode::kCorrupt) {
    remedy = "check --format, or leave this input out";
  } else if (error.code == ErrorCode::kInvalidArgument) {
    remedy = "check its index, --group-bytes, --cell and --code";
  }
  return MakeError(error.code, "input {}={}: {}; {}", index_, path_, error.message, remedy);
}

}  // namespace stripeline::cli
