#include "cli/qfs/location.h"

#include <filesystem>

#include "base/text.h"

namespace stripeline::cli {
namespace {

constexpr std::string_view kQfsScheme = "qfs://";
constexpr std::string_view kUsualClientPort = ":20000";

}  // namespace

bool IsQfsLocation(const std::string& text) { return LowerCase(text).starts_with(kQfsScheme); }

Result<QfsLocation> QfsLocation::Parse(const std::string& text) {
  const size_t slash = std::min(text.find('/', kQfsScheme.size()), text.size());
  if (!IsQfsLocation(text) || slash == kQfsScheme.size()) {
    return MakeError(
        ErrorCode::kInvalidArgument,
        "\"{}\" must read qfs://HOST:PORT/PATH, with the metaserver's port for clients", text);
  }
  std::string server = text.substr(kQfsScheme.size(), slash - kQfsScheme.size());
  if (server.ends_with(']') || server.find(':') == std::string::npos) server += kUsualClientPort;
  SL_ASSIGN(Address metaserver, Address::Parse(server));
  std::string path = std::filesystem::path("/." + text.substr(slash)).lexically_normal();
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return QfsLocation{std::move(metaserver), std::move(path)};
}

}  // namespace stripeline::cli
