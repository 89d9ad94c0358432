#include "volume/testing/history.h"

#include <set>

#include "volume/settings.h"

namespace stripeline::volume {
namespace {

char ByteOf(size_t write, uint64_t offset) {
  constexpr uint64_t kMixer = 0x9e3779b97f4a7c15;
  return static_cast<char>(write == 0 ? 0 : write ^ (((offset + (write >> 8)) * kMixer) >> 56));
}

}  // namespace

History::History(const update::VolumeLayout& layout, std::mt19937_64& random)
    : block_bytes_(layout.block_bytes) {
  std::set<uint64_t> edges = {layout.bytes};
  for (uint64_t page = 0; page < layout.bytes; page += kPageBytes) {
    edges.insert(page);
    const uint64_t inner = std::min(page + random() % kPageBytes, layout.bytes);
    edges.insert(inner);
    if (random() % 4 == 0) edges.insert(std::min(inner + 1, layout.bytes));
  }
  edges_.assign(edges.begin(), edges.end());
  writes_.push_back({{0, cells() - 1}, TimePoint::min(), TimePoint::min()});
}

History::Run History::ChooseRun(std::mt19937_64& random) const {
  Run run;
  run.first = run.last = random() % 2 == 0 ? random() % cells() : random() % 5 * 7 % cells();
  while (random() % 3 != 0 && run.last + 1 < cells() && edges_[run.last + 1] % block_bytes_ != 0) {
    ++run.last;
  }
  return run;
}

std::vector<History::Run> History::Blocks() const {
  std::vector<Run> blocks;
  for (size_t cell = 0; cell < cells(); ++cell) {
    if (edges_[cell] % block_bytes_ == 0) blocks.push_back({cell});
    blocks.back().last = cell;
  }
  return blocks;
}

Extent History::ExtentOf(Run run) const {
  return {edges_[run.first], edges_[run.last + 1] - edges_[run.first]};
}

size_t History::Begin(Run run, TimePoint now) {
  writes_.push_back({run, now});
  return writes_.size() - 1;
}

std::string History::DataOf(size_t write) const {
  const Extent extent = ExtentOf(writes_[write].run);
  std::string data(extent.bytes, '\0');
  for (uint64_t i = 0; i < extent.bytes; ++i) data[i] = ByteOf(write, extent.offset + i);
  return data;
}

void History::Acknowledge(size_t write, TimePoint now) { writes_[write].ended = now; }

bool History::Holds(size_t write, size_t cell, std::string_view bytes) const {
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] != ByteOf(write, edges_[cell] + i)) return false;
  }
  return true;
}

Status History::CheckRead(Run run, std::string_view data, TimePoint began, TimePoint ended) {
  if (data.size() != ExtentOf(run).bytes) return Error{ErrorCode::kCorrupt, "a short read"};
  for (size_t cell = run.first; cell <= run.last; ++cell) {
    std::vector<size_t> covering;
    TimePoint replaced_before = TimePoint::min();
    for (size_t number = 0; number < writes_.size(); ++number) {
      const Write& write = writes_[number];
      if (cell < write.run.first || cell > write.run.last) continue;
      covering.push_back(number);
      const auto seen = write.seen.find(cell);
      if (write.ended < began || (seen != write.seen.end() && seen->second < began)) {
        replaced_before = std::max(replaced_before, write.began);
      }
    }
    const Extent extent = ExtentOf({cell, cell});
    const std::string_view bytes = data.substr(extent.offset - edges_[run.first], extent.bytes);
    std::erase_if(covering, [&](size_t number) { return !Holds(number, cell, bytes); });
    if (std::ranges::none_of(covering,
                             [&](size_t n) { return writes_[n].ended >= replaced_before; })) {
      return MakeError(ErrorCode::kCorrupt, "the {} bytes at {} are {}", extent.bytes,
                       extent.offset,
                       covering.empty() ? "those of no write"
                                        : fmt::format("those of old write {}", covering.front()));
    }
    if (covering.size() == 1) writes_[covering.front()].seen.try_emplace(cell, ended);
  }
  return {};
}

}  // namespace stripeline::volume
