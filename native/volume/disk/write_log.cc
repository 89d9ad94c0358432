#include "volume/disk/write_log.h"

#include "base/contains.h"

namespace stripeline::volume {
namespace {

constexpr const char* kIdentityName = "node";
constexpr uint32_t kMaxRecordBytes = 64 * kKiB;
constexpr uint32_t kMaxLogUnits = 1 << 14;  // Twice what the largest `log_size` can come to.

bool IsIdle(const WriteLog::Unit& unit) { return unit.live_bytes == 0 && !unit.taken; }

std::string UnitName(size_t number) { return fmt::format("log-{}", number); }

std::string IdentityRecord(uint64_t node, size_t units) {
  wire::volume::Identity identity;
  identity.set_node(node);
  identity.set_log_units(units);
  return identity.SerializeAsString();
}

}  // namespace

WriteLog::Record::Record(Unit& home, uint32_t at, const LogEntry& what)
    : unit(home), position(at), entry(what) {
  unit.live_bytes += RecordBytes(entry.bytes);
}

Result<ByteView> WriteLog::Record::Read(std::vector<uint8_t>& buffer) const {
  buffer.resize(kRecordHeaderBytes + entry.bytes);
  if (!unit.file->Read(position, buffer).ok() || !IsSoundRecord(unit.stamp, buffer)) {
    return MakeError(ErrorCode::kCorrupt, "a record of the log is damaged");
  }
  return ByteView(buffer).subspan(kRecordHeaderBytes);
}

Result<WriteLog::Contents> WriteLog::Open() {
  SL_TRY(OpenIdentity());
  Contents contents;
  for (uint32_t number = 0; number < units_.size(); ++number) SL_TRY(LoadUnit(number, contents));
  return contents;
}

Status WriteLog::OpenIdentity() {
  SL_ASSIGN(const std::vector<std::string> names, host_.disk.List());
  wire::volume::Identity identity;
  if (Contains(names, kIdentityName)) {
    SL_ASSIGN(identity_file_, host_.disk.Open(kIdentityName));
    SL_TRY(identity_file_->Sync());
    const Status loaded = identity_.emplace(*identity_file_).Load(identity);
    if (!loaded.ok() && loaded.error().code != ErrorCode::kNotFound) {
      return loaded.error().Within(kIdentityName);
    }
  }
  if (identity.log_units() > kMaxLogUnits) return MalformedFile("the file `node`");
  host_.self.set_node(identity.node());
  units_.resize(identity.log_units());
  if (identity.node() != 0) return {};
  if (names.size() > (identity_file_ ? 1 : 0)) {
    return MakeError(
        ErrorCode::kCorrupt,
        "the file `{}` is lost; move the folder away, and other helpers will rebuild it",
        kIdentityName);
  }
  host_.self.set_node(host_.random() | 1);
  SL_ASSIGN(identity_file_, host_.disk.Create(kIdentityName));
  SL_TRY(identity_file_->Resize(SealedRecord::kFileBytes));
  SL_TRY(identity_file_->Reserve({0, SealedRecord::kFileBytes}));
  return identity_.emplace(*identity_file_).Save(IdentityRecord(host_.self.node(), 0));
}

Status WriteLog::LoadUnit(uint32_t number, Contents& contents) {
  Unit& unit = units_[number];
  Result<std::unique_ptr<File>> file = host_.disk.Open(UnitName(number));
  if (!file.ok() && file.error().code != ErrorCode::kNotFound) return file.error();
  std::vector<uint8_t> bytes(host_.settings.unit_bytes);
  if (!file.ok() || !(*file)->Read(0, bytes).ok()) {
    contents.damaged.push_back(0);
    unit.damaged = true;
    return {};
  }
  unit.file = *std::move(file);
  // A killed process may have left records that only the page cache has.
  SL_TRY(unit.file->Sync());
  SL_ASSIGN(const UnitScan scan, ScanUnit(bytes));
  unit.stamp = scan.stamp;
  unit.damaged = Contains(scan.damaged, 0U);
  for (const auto& [entry, position] : scan.records) {
    contents.records.push_back(std::make_shared<Record>(unit, position, entry));
  }
  contents.damaged.insert(contents.damaged.end(), scan.damaged.begin(), scan.damaged.end());
  return {};
}

uint32_t WriteLog::max_record_bytes() const {
  return std::min(kMaxRecordBytes, host_.settings.unit_bytes / 4);
}

Future<Result<WriteLog::RecordPtr>> WriteLog::Append(const LogEntry& entry, ByteView data) {
  Future<Result<RecordPtr>> done(host_.executor);
  queue_.push_back({entry, data, done});
  StartWriting();
  return done;
}

void WriteLog::Vouch() {
  if (!vouched_) StartWriting();
}

void WriteLog::StartWriting() {
  if (!std::exchange(writing_, true)) host_.executor.Spawn(WriteQueue());
}

Task<Status> WriteLog::WriteQueue() {
  if (queue_.empty()) std::ignore = co_await WriteVoucher();
  while (!queue_.empty()) {
    const Status written = co_await WriteGroup();
    if (written.ok()) continue;
    for (; !queue_.empty(); queue_.pop_front()) queue_.front().done.Set(written.error());
  }
  writing_ = false;
  co_return Status();
}

Task<Status> WriteLog::WriteGroup() {
  std::string group;
  // Room is left for a voucher.
  const auto fits = [&](const Queued& next) {
    return end_ + group.size() + RecordBytes(next.entry.bytes) + kRecordHeaderBytes <=
           host_.settings.unit_bytes;
  };
  if (current_ == nullptr || !fits(queue_.front())) SL_CO_TRY(co_await NextUnit());
  size_t count = 0;
  for (; count < queue_.size() && fits(queue_[count]); ++count) {
    AppendRecord(current_->stamp, synced_, queue_[count].entry, queue_[count].data, group);
  }
  SL_CO_TRY(co_await host_.RunOrFail(Disk::Lane::kLog, [&]() -> Status {
    SL_TRY(current_->file->Write(end_, AsBytes(group)));
    return current_->file->Sync();
  }));
  host_.note(Event::kLogged);
  for (; count > 0; --count, queue_.pop_front()) {
    const Queued& queued = queue_.front();
    queued.done.Set(RecordPtr(std::make_shared<Record>(*current_, end_, queued.entry)));
    end_ += RecordBytes(queued.entry.bytes);
  }
  synced_ = end_;
  vouched_ = false;
  co_return Status();
}

Task<Status> WriteLog::WriteVoucher() {
  if (std::exchange(vouched_, true)) co_return Status();
  std::string voucher;
  AppendRecord(current_->stamp, synced_, {}, {}, voucher);
  const uint32_t position = std::exchange(end_, end_ + kRecordHeaderBytes);
  co_return co_await host_.RunOrFail(
      Disk::Lane::kLog, [&] { return current_->file->Write(position, AsBytes(voucher)); });
}

Task<Status> WriteLog::NextUnit() {
  SL_CO_TRY(co_await WriteVoucher());
  if (current_ != nullptr) std::exchange(current_, nullptr)->taken = false;
  if (spare_) co_await spare_->Await();
  if (!spare_ || !spare_->value().ok()) spare_.emplace(host_.executor, PrepareUnit());
  SL_CO_ASSIGN(current_, co_await spare_->Take());
  end_ = synced_ = kFirstRecordAt;
  spare_.emplace(host_.executor, PrepareUnit());
  co_return Status();
}

Task<Result<WriteLog::Unit*>> WriteLog::PrepareUnit() {
  const size_t number = std::ranges::find_if(units_, IsIdle) - units_.begin();
  if (number == units_.size() && fullness() >= 2) {
    co_return MakeError(ErrorCode::kBusy, "the log of {} is full", host_.self.name());
  }
  SL_CO_TRY(co_await Stamp(number));
  units_[number].taken = true;
  co_return &units_[number];
}

Task<Status> WriteLog::Mend() {
  for (size_t number = 0; number < units_.size(); ++number) {
    if (units_[number].damaged && IsIdle(units_[number])) SL_CO_TRY(co_await Stamp(number));
  }
  co_return Status();
}

Task<Status> WriteLog::Stamp(size_t number) {
  const bool is_new = number == units_.size();
  Unit fresh;
  Unit& unit = is_new ? fresh : units_[number];
  unit.taken = true;
  unit.stamp = host_.random() | 1;
  const Status stamped = co_await host_.disk.Run(Disk::Lane::kOther, [&]() -> Status {
    if (!unit.file) {
      SL_ASSIGN(std::unique_ptr<File> file, host_.disk.Create(UnitName(number)));
      // Syncing is much quicker over blocks that have been written before.
      SL_TRY(file->Write(0, std::vector<uint8_t>(host_.settings.unit_bytes)));
      unit.file = std::move(file);
    }
    SL_TRY(unit.file->Write(0, AsBytes(UnitHeader(unit.stamp))));
    SL_TRY(unit.file->Sync());
    return is_new ? identity_->Save(IdentityRecord(host_.self.node(), number + 1)) : Status();
  });
  unit.taken = false;
  SL_CO_TRY(stamped);
  unit.damaged = false;
  if (is_new) units_.push_back(std::move(fresh));
  host_.note(Event::kRecycled);
  co_return Status();
}

double WriteLog::fullness() const {
  const auto used = std::ranges::count_if(
      units_, [&](const Unit& unit) { return unit.live_bytes > 0 && &unit != current_; });
  return static_cast<double>(used * host_.settings.unit_bytes) /
         static_cast<double>(host_.settings.log_bytes);
}

uint64_t WriteLog::live_bytes() const {
  uint64_t bytes = 0;
  for (const Unit& unit : units_) bytes += unit.live_bytes;
  return bytes;
}

const WriteLog::Unit* WriteLog::SparsestUnit() const {
  const Unit* sparsest = nullptr;
  uint32_t least = host_.settings.unit_bytes / 2;
  for (const Unit& unit : units_) {
    if (unit.live_bytes == 0 || unit.live_bytes >= least || &unit == current_) continue;
    sparsest = &unit;
    least = unit.live_bytes;
  }
  return sparsest;
}

}  // namespace stripeline::volume
