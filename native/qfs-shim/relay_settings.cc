#include "qfs-shim/relay_settings.h"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "wire/local_channel.h"

namespace stripeline::qfs {
namespace {

std::vector<std::string> SplitFolders(std::string text) {
  std::ranges::replace(text, ',', ' ');
  std::ranges::replace(text, ';', ' ');
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), {}};
}

}  // namespace

RelaySettings RelaySettings::Read(SettingsFile& file) {
  RelaySettings settings;
  settings.metaserver = file.Endpoint("metaserver", "").value_or(Address());
  if (settings.metaserver.port == 0) {
    file.Reject("metaserver",
                "the metaserver's host and its port for chunkservers, as \"host:30000\"");
  }
  settings.listen = file.Endpoint("listen", "127.0.0.1:30000").value_or(Address());
  if (!settings.listen.IsLoopback()) file.Reject("listen", "a loopback address and a port");
  if (settings.listen.ToString() == settings.metaserver.ToString()) {
    file.Reject("listen", "another address than `metaserver`");
  }
  settings.client_port = file.Count("metaserver_client_port", settings.client_port, 1, UINT16_MAX);
  settings.relay_clients = file.Flag("relay_clients", settings.relay_clients);

  settings.socket = file.Path("socket", "/run/stripeline/helper.sock");
  if (settings.socket.empty() || settings.socket.size() > LocalChannel::kMaxPathBytes) {
    file.Reject("socket", fmt::format("a path of 1 to {} bytes", LocalChannel::kMaxPathBytes));
  }
  settings.chunk_dirs = SplitFolders(file.Text("chunk_dirs", ""));
  const auto is_absolute = [](const std::string& path) { return path.starts_with('/'); };
  if (settings.chunk_dirs.empty() || !std::ranges::all_of(settings.chunk_dirs, is_absolute)) {
    file.Reject("chunk_dirs",
                "the folders of chunkServer.chunkDir, as absolute paths with spaces between");
  }
  settings.repair_deadline = file.Duration("repair_deadline", settings.repair_deadline,
                                           std::chrono::seconds(1), std::chrono::hours(1));
  settings.silence_limit = file.Duration("silence_limit", settings.silence_limit,
                                         std::chrono::seconds(1), std::chrono::minutes(10));
  return settings;
}

}  // namespace stripeline::qfs
