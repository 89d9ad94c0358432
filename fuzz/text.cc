// What people write: settings, the plan file, command lines, and the status page's requests.

#include <fmt/format.h>

#include <cstdlib>
#include <iterator>
#include <sstream>

#include "base/crash_point.h"
#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"
#include "cli/common/block_words.h"
#include "cli/plan/plan_file.h"
#include "coordinator/page/page_server.h"
#include "coordinator/settings.h"
#include "fuzz/parser.h"
#include "fuzz/plans.h"
#include "helper/faults.h"
#include "helper/helper_settings.h"
#include "qfs-shim/relay_settings.h"
#include "volume/geometry.h"
#include "wire/task.pb.h"

namespace stripeline::fuzz {
namespace {

using namespace std::string_literals;

bool CheckAddresses(const std::string& text) {
  Accepted(Address::Parse(text));
  const Result<std::vector<Address>> list = Address::ParseList(text);
  if (!Accepted(list)) return false;
  const std::string spelled = ToString(*list);
  Require(ToString(Must(Address::ParseList(spelled))) == spelled, "addresses read back");
  for (const Address& each : *list) {
    Require(!each.IsLoopback() || !each.IsWildcard(), "no wildcard passes for loopback");
  }
  return true;
}

bool CheckUnits(const std::string& text) {
  const std::optional<uint64_t> bytes = ParseBytes(text);
  const std::optional<Millis> duration = ParseDuration(text);
  Require(!bytes || ParseBytes(FormatBytes(*bytes)) == bytes, "a size reads back");
  Require(!duration || ParseDuration(FormatDuration(*duration)) == duration,
          "a duration reads back");
  return bytes || duration;
}

bool ProtobufTakes(const std::string& text) {
  wire::Node node;
  node.set_id(text);
  return node.ParseFromString(node.SerializeAsString());
}

bool CheckEncodings(const std::string& bytes) {
  Require(IsUtf8(bytes) == ProtobufTakes(bytes), "IsUtf8 agrees with protobuf");
  Require(!IsUtf8(bytes) || IsUtf8(Clipped(bytes, bytes.size() / 2)), "clipping keeps UTF-8");
  Require(Printable(Printable(bytes)) == Printable(bytes), "printable text has no controls");
  if (Accepted(volume::CheckVolumeName(bytes))) {
    Require(ProtobufTakes(bytes), "a valid name can be sent");
  }
  const Result<std::string> text = DecodeTextFile(bytes);
  if (!Accepted(text)) return false;
  Require(text->find('\r') == std::string::npos, "lines end in a line feed");
  Require(!bytes.starts_with("\xff\xfe") || IsUtf8(*text), "UTF-16 becomes UTF-8");
  return true;
}

// Reading settings opens the files that these keys name.
bool NamesOnlyScratchFiles(SettingsFile file) {
  return std::ranges::all_of(
      std::array{"tls_ca", "tls_certificate", "tls_key", "redis_password_file"},
      [&file](const char* key) {
        const std::string path = file.Path(key, "");
        return path.empty() ||
               (path.starts_with(ScratchFolder() + "/") && path.find("..") == std::string::npos);
      });
}

template <typename Settings>
std::optional<Settings> SettingsIn(const std::string& document) {
  [[maybe_unused]] static const std::string password = ScratchFile("password", "secret\n");
  const std::string path = ScratchFile("settings.toml", document);
  Result<SettingsFile> file = SettingsFile::Load(path);
  if (!Accepted(file) || !NamesOnlyScratchFiles(Must(SettingsFile::Load(path)))) return {};
  Settings settings = Settings::Read(*file);
  const Status finished = file->Finish();
  if (finished.ok()) return settings;
  const std::string& message = finished.error().message;
  Require(message.starts_with(path) && Printable(message) == message,
          "a mistake names its file, printably");
  return {};
}

bool CheckHelperSettings(const std::string& document) {
  const auto settings = SettingsIn<HelperSettings>(document);
  if (!settings) return false;
  Require(ProtobufTakes(settings->name + settings->rack), "a helper's names can be sent");
  return true;
}

bool CheckCoordinatorSettings(const std::string& document) {
  const auto settings = SettingsIn<coordinator::Settings>(document);
  if (!settings) return false;
  Require(!settings->page_listen || settings->page_listen->IsLoopback(),
          "without TLS, the page is on loopback");
  return true;
}

bool CheckRelaySettings(const std::string& document) {
  const auto settings = SettingsIn<qfs::RelaySettings>(document);
  Require(!settings || settings->listen.IsLoopback(), "the relay is on loopback");
  return settings.has_value();
}

bool CheckRedisUrl(const std::string& url) {
  const auto endpoint = coordinator::RedisEndpoint::Parse(url);
  if (!endpoint) return false;
  const auto again = coordinator::RedisEndpoint::Parse(endpoint->ToString());
  Require(again && again->ToString() == endpoint->ToString(), "a URL reads back");
  return true;
}

bool CheckCodeName(const std::string& name) {
  const Result<Code> code = Code::Parse(name);
  if (!Accepted(code)) return false;
  const int last = code->units() - 1;
  Require(Must(Code::Parse(code->name())).row(last) == code->row(last), "a code reads back");
  return true;
}

bool CheckPlanFile(const std::string& content) {
  const Result<cli::PlanQuestion> question = cli::ReadPlanFile(ScratchFile("plan.json", content));
  if (!Accepted(question)) return false;
  CheckRepair(question->scheme, question->task, question->topology);
  return true;
}

bool CheckFaults(const std::string& text) {
  constexpr std::array<std::string_view, 2> kSteps = {"staged", "applied"};
  constexpr const char* kVariable = "STRIPELINE_CRASH_AFTER";
  ::setenv(kVariable, text.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
  const bool is_crash_point = Accepted(CrashPoint::FromEnvironment(kSteps));
  ::unsetenv(kVariable);  // NOLINT(concurrency-mt-unsafe)
  return Accepted(FaultPoints(nullptr).Arm(text)) || is_crash_point;
}

bool CheckBlockWords(const std::string& text) {
  static const Code code = Must(Code::Parse("rs-3-2"));
  std::istringstream line(text);
  const std::vector<std::string> words(std::istream_iterator<std::string>(line), {});
  if (words.empty()) return false;
  const std::optional<int64_t> id = cli::BlockIdIn(text);
  Require(!id || cli::BlockIdIn(fmt::format("blk_{}", *id)) == id, "a block's id reads back");
  const auto inputs = cli::ParseInputs(words, code);
  if (Accepted(inputs)) {
    Require(inputs->size() == words.size() && inputs->rbegin()->first < code.units(),
            "each word gives one block of the code");
  }
  return Accepted(cli::ParseChunkNames(words)) || inputs.ok() || id;
}

bool CheckHttpHead(const std::string& head) {
  const std::string answer = coordinator::PageServer::AnswerHead(
      head, /*only_for_loopback=*/true, [](bool /*follows*/) { return "the page"; });
  const bool is_shown = answer.ends_with("\r\n\r\nthe page");
  Require(answer.starts_with(is_shown ? "HTTP/1.1 200 " : "HTTP/1.1 4"), "a status fits its body");
  Require(!is_shown || head.starts_with("GET /"), "only a GET shows the page");
  return is_shown;
}

Seeds HelperSeeds() {
  return {R"(name = "helper-1"
rack = "/r1"
listen = "0.0.0.0:9890"
insecure = true
coordinator = "a:9892, [::1]:9892"
advertise = "host:1"
metrics_listen = ""
socket = "helper.sock"
tls_ca = ""
slots = 8
bandwidth = "1.5 MB"
stall_timeout = "5s"
scheme = "Chain"
slice = 4096
read-hedge = "20ms"
log_size = "64MiB"  # A comment.
)"};
}

Seeds CoordinatorSeeds() {
  return {R"(listen = "127.0.0.1:9892"
page_listen = "localhost:80"
redis_url = "rediss://db:6380/2"
redis_user = 'me'
redis_password_file = "password"
redis_tls_ca = "ca.pem"
helper_timeout = "1min"
rack_bandwidth = "10 MB"
probe_interval = "0"
rack_mbit = { "/r1" = 1e4 }
[host_mbit]
a = 57.2
[path_mbit]
"a -> *" = 100
)"};
}

Seeds RelaySeeds() {
  return {R"(metaserver = "meta:30000"
listen = "127.0.0.1:30001"
metaserver_client_port = 20000
relay_clients = "no"
chunk_dirs = "/a, /b"
repair_deadline = "2min"
)"};
}

Seeds PlanFileSeeds() {
  return {R"({"code": "rs-2-2", "scheme": "auto", "block_bytes": 67108864,
 "blocks": ["a", null, "b", "c"], "targets": ["x"], "host_mbit": 100, "rack_mbit": {"/r1": 1e3},
 "racks": {"a": "/r1", "b": "/r1", "c": "/r2", "x": "/r2"}, "mbit": {"a": {"b": 57.2}},
 "rack_path_mbit": {"/r1": {"/r2": 0.5}}})",
          R"({"code": "rs-3-2", "scheme": "scatter", "block_bytes": 1, /* A comment. */
 "blocks": [null, "a", "a", "b", null], "targets": ["b", "x"]})"};
}

}  // namespace

Family TextParsers() {
  return {
      {'a', "addresses", CheckAddresses,
       [] {
         return Seeds{"Host.example:1, 127.0.0.1:0;[::ffff:127.0.0.1]:9", "[fe80::1%a]:80"};
       }},
      {'u', "units", CheckUnits,
       [] {
         return Seeds{"1.5 GiB", "20kB", "250ms", "2.5 days"};
       }},
      {'e', "encodings", CheckEncodings,
       [] {
         return Seeds{"\xef\xbb\xbf\xc3\xa9\r\n", "\xff\xfe=\0=\xd8\0\xde"s, "\0a\0\r"s};
       }},
      {'h', "helper-toml", CheckHelperSettings, HelperSeeds},
      {'c', "coordinator-toml", CheckCoordinatorSettings, CoordinatorSeeds},
      {'q', "relay-toml", CheckRelaySettings, RelaySeeds},
      {'r', "redis-url", CheckRedisUrl,
       [] {
         return Seeds{"redis://host", "rediss://[::1]:6380/3", "unix:///run/redis"};
       }},
      {'k', "code-name", CheckCodeName,
       [] {
         return Seeds{"RS-6-3-1024k", "rs-legacy-6-3", "jerasure-4-2", "xor-2-1",
                      "qcrs-6-3",     "raid6-4-2",     "isa-4-4",      "lrc-12-2-2"};
       }},
      {'p', "plan-file", CheckPlanFile, PlanFileSeeds},
      {'f', "faults", CheckFaults,
       [] {
         return Seeds{"flip_bit,hang_read:3", "staged:3"};
       }},
      {'b', "block-words", CheckBlockWords,
       [] {
         return Seeds{"BP-1:blk_-92_1001", "0=a 4=b", "2=131075.1 3=4.5"};
       }},
      {'w', "http-head", CheckHttpHead,
       [] { return Seeds{"GET /?still HTTP/1.1\r\nHost: localhost:9896\r\n\r\n"}; }},
  };
}

}  // namespace stripeline::fuzz
