#include "helper/helper_settings.h"

#include "wire/controls.h"
#include "wire/local_channel.h"
#include "wire/tls/daemon_tls.h"

namespace stripeline {
namespace {

constexpr size_t kMaxNameBytes = 255;

std::string ReadName(SettingsFile& file, std::string_view key, std::string_view fallback) {
  std::string name = file.Text(key, fallback);
  if (name.empty() || name.size() > kMaxNameBytes) {
    file.Reject(key, fmt::format("text of 1 to {} bytes", kMaxNameBytes));
  }
  return name;
}

Address ReadClientListen(SettingsFile& file, Address listen) {
  constexpr int kPortsAfterListen = 3;
  if (listen.port > UINT16_MAX - kPortsAfterListen && file.Text("client_listen", "").empty()) {
    file.Reject("client_listen", "set, since there is no port 3 above that of listen");
  }
  if (listen.port != 0) listen.port += kPortsAfterListen;
  const std::optional<Address> address = file.ListenEndpoint("client_listen", listen.ToString());
  if (!address) file.Reject("client_listen", "an address such as \"127.0.0.1:9893\"");
  return address.value_or(listen);
}

}  // namespace

HelperSettings HelperSettings::Read(SettingsFile& file) {
  HelperSettings settings;
  settings.name = ReadName(file, "name", HostName());
  settings.rack = ReadName(file, "rack", settings.rack);

  const std::optional<Address> listen = file.ListenEndpoint("listen", "127.0.0.1:9890");
  if (!listen) file.Reject("listen", "an address such as \"127.0.0.1:9890\"");
  settings.listen = listen.value_or(Address());
  settings.client_listen = ReadClientListen(file, settings.listen);
  settings.advertise = file.Endpoint("advertise", "");
  settings.metrics_listen = file.ListenEndpoint("metrics_listen", "127.0.0.1:9891");
  settings.coordinators = file.Endpoints("coordinator", "127.0.0.1:9892");
  settings.tls = ReadDaemonTls(file);

  settings.socket = file.Path("socket", "/run/stripeline/helper.sock");
  if (settings.socket.empty() || settings.socket.size() > LocalChannel::kMaxPathBytes) {
    file.Reject("socket", fmt::format("a path of 1 to {} bytes", LocalChannel::kMaxPathBytes));
  }
  settings.state_dir = file.Path("state_dir", "/var/lib/stripeline/helper");
  if (settings.state_dir.empty()) file.Reject("state_dir", "a folder's path");
  settings.plain_dir = file.Path("plain_dir", "");

  settings.slots = file.Count("slots", settings.slots, 1, 1024);
  settings.archive_slots = file.Count("archive_slots", settings.archive_slots, 1, 1024);
  settings.volume_streams = file.Count("volume_streams", settings.volume_streams, 1, 64);
  settings.bandwidth_bytes_per_second = file.Bytes("bandwidth", 0, 0, 1024 * kGiB);
  if (settings.bandwidth_bytes_per_second > 0 &&
      settings.bandwidth_bytes_per_second < kLeastBandwidth) {
    file.Reject("bandwidth", "0 for no cap, or at least \"100kB\" (a second)");
  }
  settings.stall_timeout =
      file.Duration("stall_timeout", settings.stall_timeout, Millis(500), std::chrono::minutes(5));

  RepairSettings& repair = settings.repair;
  repair.scheme = file.Choice("scheme", repair.scheme, RepairSchemes());
  repair.slice_bytes = file.Bytes("slice", repair.slice_bytes, kMinSliceBytes, kMaxSliceBytes);
  repair.max_spares = static_cast<int>(file.Count("spares", repair.max_spares, 0, 255));

  ReadSettings& reads = settings.reads;
  reads.slots = file.Count("read_slots", reads.slots, 1, 1024);
  reads.hedge = file.Duration("read_hedge", reads.hedge, Millis(1), std::chrono::seconds(10));
  reads.max_spares = static_cast<int>(file.Count("read_spares", reads.max_spares, 0, 255));

  volume::Settings& volumes = settings.volumes;
  volumes.silence = settings.stall_timeout;
  volumes.log_bytes = file.Bytes("log_size", volumes.log_bytes, 16 * kMiB, 16 * kGiB);
  volumes.replace_after = file.Duration("replace_after", volumes.replace_after,
                                        std::chrono::seconds(1), std::chrono::hours(24 * 365));
  return settings;
}

}  // namespace stripeline
