#include "coordinator/redis/redis_endpoint.h"

#include <cstdlib>

#include "base/file.h"
#include "base/text.h"

namespace stripeline::coordinator {
namespace {

constexpr std::string_view kDefaultPortSuffix = ":6379";
constexpr uint64_t kMaxPasswordFileBytes = 4 * kKiB;

void ReadLogin(SettingsFile& file, RedisEndpoint& endpoint) {
  endpoint.user = file.Text("redis_user", "");
  endpoint.password_file = file.Path("redis_password_file", "");
  const char* password = std::getenv("STRIPELINE_REDIS_PASSWORD");  // NOLINT(concurrency-mt-unsafe)
  if (password != nullptr) endpoint.password = password;
  if (const Result<std::string> current = endpoint.CurrentPassword(); !current.ok()) {
    file.Reject("redis_password_file",
                "a file with the password on one line: " + current.error().message);
  } else if (current->empty() && !endpoint.user.empty()) {
    file.Reject("redis_user",
                "left out, unless redis_password_file or STRIPELINE_REDIS_PASSWORD is set");
  }
}

void ReadTls(SettingsFile& file, const std::string& cluster_ca, RedisEndpoint& endpoint) {
  TlsFiles& files = endpoint.tls_files;
  files.ca = file.Path("redis_tls_ca", "");
  files.certificate = file.Path("redis_tls_certificate", "");
  files.key = file.Path("redis_tls_key", "");
  if (!endpoint.uses_tls) {
    if (!files.ca.empty() || !files.certificate.empty() || !files.key.empty()) {
      file.Reject("redis_url", R"("rediss://host:port", for the redis_tls_ settings to apply)");
    }
    return;
  }
  if (files.ca.empty()) files.ca = cluster_ca;
  if (files.ca.empty())
    file.Reject("redis_tls_ca", "the PEM file of the CA that signed Redis's certificate");
  if (files.certificate.empty() != files.key.empty()) {
    file.Reject("redis_tls_certificate", "set together with redis_tls_key");
  }
}

}  // namespace

std::optional<RedisEndpoint> RedisEndpoint::Parse(std::string_view url) {
  constexpr std::string_view kUnix = "unix://";
  constexpr std::string_view kTcp = "redis://";
  constexpr std::string_view kTls = "rediss://";
  const std::string lower = LowerCase(url);
  if (lower.starts_with(kUnix)) {
    url.remove_prefix(kUnix.size());
    // Other clients take "?password=" here, and this text goes into logs.
    if (!url.starts_with('/') || url.ends_with('/') || url.find('?') != std::string_view::npos)
      return std::nullopt;
    return RedisEndpoint{.socket_path = std::string(url)};
  }
  const bool uses_tls = lower.starts_with(kTls);
  if (!uses_tls && !lower.starts_with(kTcp)) return std::nullopt;
  url.remove_prefix(uses_tls ? kTls.size() : kTcp.size());

  std::string host(url.substr(0, url.find('/')));
  const std::string_view path = url.substr(host.size());
  if (host.ends_with(']') || host.find(':') == std::string::npos) host += kDefaultPortSuffix;
  const Result<Address> address = Address::Parse(host);
  const std::optional<uint64_t> database = path.size() <= 1 ? 0 : ParseUnsigned(path.substr(1));
  if (!address.ok() || address->port == 0 || !database) return std::nullopt;
  return RedisEndpoint{.address = *address, .database = *database, .uses_tls = uses_tls};
}

std::string RedisEndpoint::ToString() const {
  if (!socket_path.empty()) return "unix://" + socket_path;
  return fmt::format("{}://{}/{}", uses_tls ? "rediss" : "redis", address.ToString(), database);
}

std::optional<RedisEndpoint> RedisEndpoint::Read(SettingsFile& file,
                                                 const std::string& cluster_ca) {
  const std::string url = file.Text("redis_url", "");
  const std::optional<RedisEndpoint> parsed = Parse(url);
  if (!url.empty() && !parsed) {
    file.Reject(
        "redis_url",
        R"("redis://host:port[/database]", "rediss://..." for TLS, or )"
        R"("unix:///path", with no password (see redis_password_file), or "" for a private Redis)");
  }
  RedisEndpoint endpoint = parsed.value_or(RedisEndpoint());
  ReadLogin(file, endpoint);
  ReadTls(file, cluster_ca, endpoint);
  if (!parsed) {
    if (!endpoint.password_file.empty())
      file.Reject("redis_url", "set, for redis_password_file to apply");
    return std::nullopt;
  }
  const bool exposed =
      !endpoint.uses_tls && endpoint.socket_path.empty() && !endpoint.address.IsLoopback();
  if (exposed && !cluster_ca.empty() && !file.Flag("insecure", false)) {
    file.Reject(
        "redis_url",
        R"("rediss://host:port", a loopback address or a Unix socket, since )"
        "the coordinator has TLS; for plaintext in a network that you trust, set insecure = true");
  }
  return endpoint;
}

Result<std::string> RedisEndpoint::CurrentPassword() const {
  if (password_file.empty()) return password;
  SL_ASSIGN(const std::string bytes, ReadWholeFile(password_file, kMaxPasswordFileBytes));
  const Result<std::string> text = DecodeTextFile(bytes);
  if (!text.ok()) return text.error().Within(password_file);
  const std::string_view line = Trimmed(*text);
  if (!line.empty() && line.find('\n') == std::string_view::npos) return std::string(line);
  return MakeError(ErrorCode::kInvalidArgument, "{} {}", password_file,
                   line.empty() ? "is empty" : "has several lines");
}

}  // namespace stripeline::coordinator
