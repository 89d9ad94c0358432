#include "cli/plan/plan_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "plan/choice.h"

namespace stripeline::cli {
namespace {

using Json = nlohmann::json;
using Hosts = std::set<std::string>;

constexpr uint64_t kMaxFileBytes = 16 * kMiB;
constexpr int kMaxDepth = 8;
constexpr size_t kMaxNodeNameBytes = 255;
constexpr std::array<std::string_view, 10> kKeys = {
    "code",  "scheme", "block_bytes", "blocks",    "targets",
    "racks", "mbit",   "host_mbit",   "rack_mbit", "rack_path_mbit"};

Error Mistake(std::string_view where, std::string_view allowed, const Json& found) {
  const std::string shown = found.is_structured() ? found.type_name() : found.dump();
  return MakeError(ErrorCode::kInvalidArgument, "{} must be {}, not {}{}", where, allowed,
                   found.is_string() ? "the text " : "", Clipped(shown, 80));
}

Result<Json> ParseJson(const std::string& text) {
  std::string flaw;
  // The parser would keep the last of two equal keys. A key is one deeper than its object.
  std::array<std::set<std::string>, kMaxDepth + 2> keys_at_depth;
  const auto inspect = [&](int depth, Json::parse_event_t event, Json& value) {
    if (!flaw.empty()) return false;
    if (depth > kMaxDepth) {
      flaw = fmt::format("it nests deeper than {} levels", kMaxDepth);
    } else if (event == Json::parse_event_t::object_start) {
      keys_at_depth.at(depth + 1).clear();
    } else if (event == Json::parse_event_t::key &&
               !keys_at_depth.at(depth).insert(value.get<std::string>()).second) {
      flaw = fmt::format("the key {} is repeated; keep one of the two", Clipped(value.dump(), 80));
    }
    return flaw.empty();
  };
  try {
    Json parsed = Json::parse(text, inspect, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    if (flaw.empty()) return parsed;
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    return MakeError(ErrorCode::kInvalidArgument,
                     "it is not valid JSON:{}; write one object, with straight double quotes, and "
                     "commas only between entries",
                     Clipped(what.substr(what.find(']') + 1), 300));
  }
  return Error{ErrorCode::kInvalidArgument, flaw};
}

// Has every known key, in lower case; null for those that the file leaves out.
Result<Json> KnownKeys(const Json& file) {
  if (!file.is_object()) return Mistake("the file", "one JSON object", file);
  Json keys = Json::object();
  for (const auto& entry : file.items()) {
    const std::string key = LowerCase(Trimmed(entry.key()));
    if (std::find(kKeys.begin(), kKeys.end(), key) == kKeys.end() || keys.contains(key)) {
      return MakeError(ErrorCode::kInvalidArgument, "the key \"{}\" is unknown or repeated; use {}",
                       Clipped(entry.key(), 80), fmt::join(kKeys, ", "));
    }
    keys[key] = entry.value();
  }
  for (const std::string_view key : kKeys) keys.emplace(key, nullptr);
  return keys;
}

Result<std::string> Name(std::string_view where, const Json& value) {
  const std::string name(value.is_string() ? Trimmed(value.get_ref<const std::string&>()) : "");
  if (!name.empty() && name.size() <= kMaxNodeNameBytes) return name;
  return Mistake(where, fmt::format("a name of 1 to {} bytes", kMaxNodeNameBytes), value);
}

Result<double> Rate(std::string_view where, const Json& value) {
  const double mbit = value.is_number() ? value.get<double>() : 0;
  if (mbit >= 1e-6 && mbit <= 1e9) return mbit * kBytesPerMegabit;
  return Mistake(where, "a rate in Mb/s above zero, from 0.000001 to 1000000000", value);
}

// Calls `take(name, where, value)` for each entry of an object whose keys must be among `known`.
template <typename Take>
Status ForEach(const std::string& where, const Json& object, const Hosts& known,
               std::string_view kind, Take take) {
  if (object.is_null()) return {};
  if (!object.is_object()) return Mistake(where, fmt::format("an object by {}", kind), object);
  for (const auto& entry : object.items()) {
    const std::string name(Trimmed(entry.key()));
    if (!known.contains(name)) {
      return MakeError(ErrorCode::kInvalidArgument,
                       "{} names the unknown {} \"{}\"; no block or target is there", where, kind,
                       Clipped(name, kMaxNodeNameBytes));
    }
    SL_TRY(take(name, fmt::format("{}.{}", where, name), entry.value()));
  }
  return {};
}

Result<Stripe> ReadStripe(const Json& keys) {
  SL_ASSIGN(const std::string code_name, Name("code", keys.at("code")));
  SL_ASSIGN(Code code, Code::Parse(code_name));
  const Json& bytes = keys.at("block_bytes");
  if (!bytes.is_number_unsigned() || bytes == 0 || bytes > 1024 * kGiB) {
    return Mistake("block_bytes", "a whole number from 1 to 2^40", bytes);
  }
  // With cells of one byte, every block has exactly that length.
  const uint64_t data_bytes = bytes.get<uint64_t>() * code.data_units();
  return Stripe::Make(std::move(code), 1, data_bytes);
}

Result<RepairTask> ReadTask(const Json& keys) {
  SL_ASSIGN(Stripe stripe, ReadStripe(keys));
  const size_t units = stripe.code().units();
  const Json& blocks = keys.at("blocks");
  const Json& targets = keys.at("targets");
  if (!blocks.is_array() || blocks.size() != units) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "blocks must list {} hosts for {}, with null for each lost block", units,
                     stripe.code().name());
  }
  const auto lost = static_cast<size_t>(std::count(blocks.begin(), blocks.end(), nullptr));
  if (!targets.is_array() || targets.empty() || targets.size() > lost) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "targets must list a host for each lost block to rebuild, and blocks has {} "
                     "that are null",
                     lost);
  }
  RepairTask task{.group = {"plain", "plan", 0, 1, std::move(stripe)}, .max_spares = 0};
  for (int index = 0; static_cast<size_t>(index) < units; ++index) {
    const size_t next = task.targets.size();
    if (!blocks[index].is_null()) {
      SL_ASSIGN(std::string host, Name(fmt::format("blocks[{}]", index), blocks[index]));
      task.survivors.push_back({index, std::move(host)});
    } else if (next < targets.size()) {
      SL_ASSIGN(std::string host, Name(fmt::format("targets[{}]", next), targets[next]));
      task.targets.push_back({index, std::move(host)});
    }
  }
  return task;
}

// One rate for all of `names`, or an object with a rate for some.
template <typename Set>
Status ReadRates(const Json& keys, const std::string& key, const Hosts& names,
                 std::string_view kind, Set set) {
  const auto take = [&set](const std::string& name, const std::string& where,
                           const Json& value) -> Status {
    SL_ASSIGN(const double rate, Rate(where, value));
    set(name, rate);
    return {};
  };
  const Json& rates = keys.at(key);
  if (rates.is_null() || rates.is_object()) return ForEach(key, rates, names, kind, take);
  for (const std::string& name : names) SL_TRY(take(name, key, rates));
  return {};
}

// An object by sender of objects by receiver.
Status ReadPairRates(const Json& keys, const std::string& key, const Hosts& names,
                     std::string_view kind, Topology::PairRates& rates) {
  return ForEach(key, keys.at(key), names, kind,
                 [&](const auto& from, const auto& where, const Json& row) {
                   return ForEach(where, row, names, kind,
                                  [&](const auto& to, const auto& at, const Json& rate) -> Status {
                                    const std::pair<std::string, std::string> pair(from, to);
                                    SL_ASSIGN(rates[pair], Rate(at, rate));
                                    return {};
                                  });
                 });
}

Result<Topology> ReadTopology(const Json& keys, const RepairTask& task) {
  Hosts hosts;
  for (const Holder& holder : task.survivors) hosts.insert(holder.node);
  for (const Target& target : task.targets) hosts.insert(target.node);
  Topology topology;
  SL_TRY(ForEach("racks", keys.at("racks"), hosts, "host",
                 [&](const auto& host, const auto& where, const Json& rack) -> Status {
                   SL_ASSIGN(topology.hosts[host].rack, Name(where, rack));
                   return {};
                 }));
  Hosts racks;
  for (const std::string& host : hosts) racks.insert(topology.HostOf(host).rack);
  SL_TRY(ReadRates(keys, "host_mbit", hosts, "host",
                   [&](const auto& host, double rate) { topology.hosts[host].link_rate = rate; }));
  SL_TRY(ReadRates(keys, "rack_mbit", racks, "rack",
                   [&](const auto& rack, double rate) { topology.uplink_rates[rack] = rate; }));
  SL_TRY(ReadPairRates(keys, "mbit", hosts, "host", topology.pair_rates));
  SL_TRY(ReadPairRates(keys, "rack_path_mbit", racks, "rack", topology.rack_pair_rates));
  return topology;
}

Result<PlanQuestion> ParseQuestion(std::string_view bytes) {
  SL_ASSIGN(const std::string text, DecodeTextFile(bytes));
  SL_ASSIGN(const Json file, ParseJson(text));
  SL_ASSIGN(const Json keys, KnownKeys(file));
  std::string scheme(kAutoScheme);
  if (!keys.at("scheme").is_null()) {
    SL_ASSIGN(scheme, Name("scheme", keys.at("scheme")));
  }
  SL_ASSIGN(RepairTask task, ReadTask(keys));
  SL_ASSIGN(Topology topology, ReadTopology(keys, task));
  return PlanQuestion{LowerCase(scheme), std::move(task), std::move(topology)};
}

}  // namespace

Result<PlanQuestion> ReadPlanFile(const std::string& path) {
  SL_ASSIGN(const std::string bytes, ReadWholeFile(path, kMaxFileBytes));
  Result<PlanQuestion> question = ParseQuestion(bytes);
  if (!question.ok()) return question.error().Within(path);
  return question;
}

}  // namespace stripeline::cli
