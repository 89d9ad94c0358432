#include "cli/objects/put.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/crc.h"
#include "base/random.h"
#include "base/units.h"
#include "cli/common/parallel.h"
#include "cli/objects/spread.h"

namespace stripeline::cli {
namespace {

Error NameTaken(const std::string& name) {
  return MakeError(ErrorCode::kAlreadyExists,
                   "an object \"{}\" exists already; choose another name, or `stripeline remove` "
                   "it first",
                   name);
}

Error NotStored(const Error& error) {
  return MakeError(error.code, "{}; nothing was stored, so see to that helper and try again",
                   error.message);
}

Status CheckSize(const Layout& layout, uint64_t bytes) {
  const uint64_t most = Layout::kMaxBlocks / layout.code().units() * layout.group_data_bytes();
  if (bytes <= most) return {};
  return MakeError(ErrorCode::kInvalidArgument,
                   "the input is longer than the {} that fit in an object; raise --block-size",
                   FormatBytes(most));
}

Result<Helpers> ChooseHolders(Helpers free, const Code& code, uint64_t seed) {
  if (std::ssize(free) < code.units()) {
    return MakeError(ErrorCode::kUnavailable,
                     "{} needs {} live helpers with a plain store, but there are {}; start more, "
                     "or choose a --code with fewer blocks",
                     code.name(), code.units(), free.size());
  }
  Helpers holders;
  while (std::ssize(holders) < code.units()) {
    holders.push_back(TakeFromEmptiestRack(free, holders, seed));
  }
  return holders;
}

// Deals the input over the data blocks until they are full or it ends, and adds it to `manifest`.
Result<uint64_t> FillGroup(int input, const Layout& layout, const GroupBuffer& buffer,
                           wire::Manifest& manifest) {
  uint64_t filled = 0;
  while (filled < layout.group_data_bytes()) {
    const MutableByteView room = buffer.CellAt(filled);
    const ssize_t count = ::read(input, room.data(), room.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return ErrnoError(ErrorCode::kDisk, "cannot read the input");
    if (count == 0) break;
    manifest.set_crc32c(Crc32c(room.first(count), manifest.crc32c()));
    filled += count;
  }
  manifest.set_bytes(manifest.bytes() + filled);
  return filled;
}

Status SendBlock(HelperLink& helper, const wire::ObjectBlock& block, ByteView bytes) {
  for (uint64_t offset = 0; offset < bytes.size(); offset += kObjectPieceBytes) {
    wire::ObjectCall call;
    wire::ObjectCall::Write& write = *call.mutable_write();
    *write.mutable_block() = block;
    write.set_offset(offset);
    write.set_data(&bytes[offset], std::min(kObjectPieceBytes, bytes.size() - offset));
    SL_TRY(helper.Call(std::move(call)));
  }
  return {};
}

Status StoreGroup(const ObjectGroup& group, const GroupBuffer& buffer, PutReport& report) {
  const Stripe& stripe = group.stripe();
  Indices parity = group.Stored();
  parity.erase(parity.begin(), parity.begin() + stripe.stored_data_units());
  SL_TRY(buffer.Compute(stripe, group.StoredData(), parity));
  for (int index = 0; index < stripe.code().units(); ++index) {
    report.manifest.add_block_crc32cs(Crc32c(buffer.Block(stripe, index)));
  }
  const auto send = [&](size_t i) {
    const int index = static_cast<int>(i);
    return SendBlock(*report.holders[i], group.Block(index), buffer.Block(stripe, index));
  };
  for (const Status& sent : InParallel(report.holders.size(), send)) {
    if (!sent.ok()) return NotStored(sent.error());
  }
  return {};
}

wire::Manifest NewManifest(const std::string& name, const Layout& layout) {
  wire::Manifest manifest;
  manifest.set_name(name);
  manifest.set_id(FreshRandom());
  manifest.set_code(layout.code().name());
  manifest.set_cell_bytes(layout.cell_bytes());
  manifest.set_block_bytes(layout.block_bytes());
  return manifest;
}

}  // namespace

Result<PutReport> Put(Catalogue& catalogue, const std::string& name, const Layout& layout,
                      int input) {
  if (struct stat file{}; ::fstat(input, &file) == 0) SL_TRY(CheckSize(layout, file.st_size));
  SL_ASSIGN(const auto namesakes, catalogue.FindAll(name));
  if (!namesakes.empty()) return NameTaken(name);

  PutReport report{NewManifest(name, layout)};
  wire::Manifest& manifest = report.manifest;
  SL_ASSIGN(report.holders, ChooseHolders(catalogue.helpers(), layout.code(), manifest.id()));
  const GroupBuffer buffer(layout);
  for (uint64_t number = 0; manifest.bytes() == number * layout.group_data_bytes(); ++number) {
    SL_ASSIGN(const uint64_t filled, FillGroup(input, layout, buffer, manifest));
    if (filled == 0) break;
    SL_TRY(CheckSize(layout, manifest.bytes()));
    SL_TRY(StoreGroup(ObjectGroup(manifest, layout, number), buffer, report));
  }

  manifest.set_stored_unix_ms(UnixMillis());
  const Status added = catalogue.Add(manifest, report.holders);
  if (added.ok()) return report;
  return added.error().code == ErrorCode::kAlreadyExists ? NameTaken(name)
                                                         : NotStored(added.error());
}

}  // namespace stripeline::cli
