#include "cli/qfs/overwrite.h"

#include <unistd.h>

#include <array>

#include "cli/qfs/stride_writer.h"
#include "qfs/chunkserver.h"
#include "qfs/saved_name.h"

namespace stripeline::cli {
namespace {

constexpr std::array<std::string_view, 5> kOverwriteSteps = {"locked", "saved", "chunk_written",
                                                             "chunk_stable", "verified"};
constexpr Millis kOtherWriterWait = std::chrono::minutes(1);

// A metaserver leaves this to its clients by default.
bool MayReadAndWrite(const qfs::Attributes& file) {
  const int shift = file.user == ::geteuid()                              ? 6
                    : ::group_member(static_cast<gid_t>(file.group)) != 0 ? 3
                                                                          : 0;
  return ::geteuid() == 0 || (file.mode >> shift & 06) == 06;
}

Status CheckIsWhole(const qfs::ChunkGroup& group) {
  for (const auto& [index, chunk] : group.chunks) {
    if (!chunk.servers.empty()) continue;
    return MakeError(ErrorCode::kUnavailable,
                     "chunk {} of the file is lost; try again once QFS has recovered it", chunk.id);
  }
  return qfs::CheckLengths(group, kQfsCallPatience);
}

// Reads what the change leaves of its first and its last stride.
Result<Strides> Merge(const qfs::ChunkGroup& group, uint64_t offset, ByteView bytes) {
  const Stripe& stripe = group.stripe;
  const uint64_t cell = stripe.cell_bytes();
  const uint64_t stride = cell * stripe.code().data_units();
  const uint64_t begin = offset / stride * stride;
  const uint64_t end =
      std::min(stripe.data_bytes(), (offset + bytes.size() + stride - 1) / stride * stride);
  Strides strides{group.chunks.at(0).id, begin, offset, bytes.size(),
                  std::vector<uint8_t>(end - begin)};
  for (uint64_t at = begin; at < end; at += cell) {
    const MutableByteView out =
        MutableByteView(strides.data).subspan(at - begin, std::min(cell, end - at));
    if (at >= offset && at + out.size() <= offset + bytes.size()) continue;
    const qfs::Chunk& chunk = group.chunks.at(static_cast<int>(at % stride / cell));
    SL_TRY(qfs::ReadChunk(chunk, at / stride * cell, out, kQfsCallPatience));
  }
  std::ranges::copy(bytes, &strides.data[offset - begin]);
  return strides;
}

}  // namespace

Result<QfsOverwriter> QfsOverwriter::Make(const Address& metaserver) {
  SL_ASSIGN(const CrashPoint crash, CrashPoint::FromEnvironment(kOverwriteSteps));
  return QfsOverwriter({metaserver, kQfsCallPatience}, crash);
}

Result<qfs::Attributes> QfsOverwriter::Open(const std::string& path) {
  SL_ASSIGN(qfs::Attributes file, metaserver_.Lookup(path));
  if (file.is_directory || !file.striping || file.bytes < 0) {
    return MakeError(
        ErrorCode::kInvalidArgument,
        "it is not a file with parity; QFS's own client can overwrite a replicated one");
  }
  if (!MayReadAndWrite(file))
    return MakeError(ErrorCode::kWrongRole, "you may not read and write it");
  return file;
}

Status QfsOverwriter::Write(const qfs::Attributes& file, uint64_t offset, ByteView bytes) {
  const uint64_t group_bytes = file.striping.value().group_bytes();
  for (uint64_t done = 0; done < bytes.size();) {
    const uint64_t at = offset + done;
    const ByteView part =
        bytes.subspan(done, std::min(bytes.size() - done, group_bytes - at % group_bytes));
    const Status written = WriteGroup(file, at / group_bytes, at % group_bytes, part);
    if (!written.ok()) {
      return done == 0 ? written
                       : written.error().Within(fmt::format("after the first {} bytes", done));
    }
    done += part.size();
  }
  return {};
}

Status QfsOverwriter::WriteGroup(const qfs::Attributes& file, uint64_t group, uint64_t offset,
                                 ByteView bytes) {
  SL_ASSIGN(const Stripe stripe, file.striping.value().StripeOf(group, file.bytes));
  std::optional<GroupLock> lock;
  for (const TimePoint deadline = Clock::now() + kOtherWriterWait; !lock;) {
    Result<GroupLock> taken = GroupLock::Take(metaserver_, qfs::SavedPath(file.id, group),
                                              stripe.code().parity_units() + 1);
    if (taken.ok()) {
      lock.emplace(*std::move(taken));
    } else if (taken.error().code != ErrorCode::kAlreadyExists) {
      return taken.error();
    } else if (Clock::now() >= deadline) {
      return MakeError(
          ErrorCode::kBusy,
          "another writer is at work there; try again, or run `stripeline commit --recover`");
    } else {
      SL_TRY(AwaitOtherWriter(file, group));
    }
  }
  crash_.After("locked");

  const auto prepare = [&]() -> Result<StrideWriter> {
    SL_ASSIGN(qfs::ChunkGroup chunks, metaserver_.GroupOf(file.id, group, stripe));
    SL_TRY(CheckIsWhole(chunks));
    SL_ASSIGN(const Strides strides, Merge(chunks, offset, bytes));
    SL_TRY(lock->Save(strides));
    return StrideWriter(metaserver_, *lock, std::move(chunks), strides, crash_);
  };
  Result<StrideWriter> writer = prepare();
  if (!writer.ok()) {
    std::ignore = lock->Release();  // The next writer, or a commit, removes one that stays.
    return writer.error();
  }
  crash_.After("saved");
  if (const Status written = writer->Run(); !written.ok()) {
    return MakeError(written.error().code,
                     "{}; the write is saved, and `stripeline commit` finishes it",
                     written.error().message);
  }
  crash_.After("verified");
  return lock->Release();
}

Status QfsOverwriter::AwaitOtherWriter(const qfs::Attributes& file, uint64_t group) {
  const std::string path = qfs::SavedPath(file.id, group);
  SL_ASSIGN(const std::vector<std::string> abandoned, FindAbandoned(metaserver_, {path}));
  if (!abandoned.empty()) SL_TRY(Finish(path, &file, group));
  return {};
}

Result<uint64_t> QfsOverwriter::Finish(const std::string& lock_path, const qfs::Attributes* file,
                                       uint64_t group) {
  SL_ASSIGN(GroupLock lock, GroupLock::TakeOver(metaserver_, lock_path));
  uint64_t changed_bytes = 0;
  if (lock.has_strides() && file != nullptr && file->striping) {
    SL_ASSIGN(const Strides strides, lock.Load());
    SL_ASSIGN(const auto first,
              metaserver_.Chunks(file->id, group * file->striping->code().units(), 1));
    // Otherwise the file was truncated, and the write is void.
    if (!first.empty() && first.front().id == strides.first_chunk) {
      SL_ASSIGN(const Stripe stripe, file->striping->StripeOf(group, file->bytes));
      SL_ASSIGN(qfs::ChunkGroup chunks, metaserver_.GroupOf(file->id, group, stripe));
      if (!strides.Fit(stripe))
        return MakeError(ErrorCode::kCorrupt, "the strides in {} do not fit the file", lock_path);
      SL_TRY(StrideWriter(metaserver_, lock, std::move(chunks), strides, crash_).Run());
      changed_bytes = strides.changed_bytes;
    }
  }
  SL_TRY(lock.Release());
  return changed_bytes;
}

}  // namespace stripeline::cli
