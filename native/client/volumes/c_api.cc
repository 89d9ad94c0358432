// The volume functions of stripeline.h.
#include "base/text.h"
#include "client/reads/c_errors.h"
#include "client/reads/reader.h"
#include "client/volumes/volume.h"

// NOLINTNEXTLINE(readability-identifier-naming)
struct stripeline_volume {
  std::shared_ptr<stripeline::client::Volume> volume;
};

namespace stripeline::client {
namespace {

Result<std::vector<std::string>> SplitHelpers(std::string_view list) {
  std::vector<std::string> helpers;
  while (!list.empty()) {
    const std::string_view helper = list.substr(0, list.find(','));
    list.remove_prefix(std::min(list.size(), helper.size() + 1));
    SL_ASSIGN(const Address address, Address::Parse(Trimmed(helper)));
    helpers.push_back(address.ToString());
  }
  return helpers;
}

Status CheckBuffer(const stripeline_volume* volume, const void* buffer, size_t bytes) {
  if (volume != nullptr && (buffer != nullptr || bytes == 0)) return {};
  return Invalid("the volume or the buffer is NULL");
}

}  // namespace
}  // namespace stripeline::client

using stripeline::Status;
namespace client = stripeline::client;

stripeline_status stripeline_volume_open(stripeline_client* owner, const char* helpers,
                                         const char* name, stripeline_volume** volume) {
  return client::Guarded([&]() -> Status {
    if (volume != nullptr) *volume = nullptr;
    if (owner == nullptr || helpers == nullptr || name == nullptr || volume == nullptr) {
      return client::Invalid("an argument of stripeline_volume_open is NULL");
    }
    SL_ASSIGN(std::vector<std::string> addresses, client::SplitHelpers(helpers));
    auto cluster = std::make_shared<client::VolumeCluster>(std::move(addresses), owner->tls());
    SL_ASSIGN(auto opened, client::Volume::Open(std::move(cluster), name));
    *volume = new stripeline_volume{std::move(opened)};
    return {};
  });
}

void stripeline_volume_close(stripeline_volume* volume) { delete volume; }

uint64_t stripeline_volume_size(const stripeline_volume* volume) {
  return volume == nullptr ? 0 : volume->volume->layout().bytes;
}

stripeline_status stripeline_volume_read(stripeline_volume* volume, uint64_t offset, void* buffer,
                                         size_t bytes) {
  return client::Guarded([&]() -> Status {
    SL_TRY(client::CheckBuffer(volume, buffer, bytes));
    return volume->volume->Read(offset, {static_cast<uint8_t*>(buffer), bytes});
  });
}

stripeline_status stripeline_volume_write(stripeline_volume* volume, uint64_t offset,
                                          const void* data, size_t bytes) {
  return client::Guarded([&]() -> Status {
    SL_TRY(client::CheckBuffer(volume, data, bytes));
    return volume->volume->Write(offset, {static_cast<const uint8_t*>(data), bytes});
  });
}

stripeline_status stripeline_volume_commit(stripeline_volume* volume) {
  return client::Guarded([&]() -> Status {
    SL_TRY(client::CheckBuffer(volume, nullptr, 0));
    return volume->volume->Commit();
  });
}
