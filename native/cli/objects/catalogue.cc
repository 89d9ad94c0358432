#include "cli/objects/catalogue.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/contains.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/common/output.h"
#include "cli/common/parallel.h"

namespace stripeline::cli {
namespace {

constexpr size_t kMaxNameBytes = 255;

using Entry = Catalogue::Entry;

wire::Manifest RemovalOf(const wire::Manifest& manifest) {
  wire::Manifest removal;
  removal.set_name(manifest.name());
  removal.set_id(manifest.id());
  removal.set_removed(true);
  return removal;
}

std::vector<Status> Record(const Helpers& helpers, const wire::Manifest& manifest,
                           bool claims_name) {
  wire::ObjectCall call;
  *call.mutable_record()->mutable_manifest() = manifest;
  call.mutable_record()->set_claims_name(claims_name);
  return InParallel(helpers.size(), [&](size_t i) -> Status {
    SL_TRY(helpers[i]->Call(call));
    return {};
  });
}

Status KeepBlocks(const Helpers& holders, uint64_t object) {
  wire::ObjectCall call;
  call.set_keep(object);
  const auto keep = [&](size_t i) -> Status {
    SL_TRY(holders[i]->Call(call));
    return {};
  };
  for (const Status& kept : InParallel(holders.size(), keep)) SL_TRY(kept);
  return {};
}

// Returns how many succeeded.
size_t RecordOrWarn(const Helpers& helpers, const wire::Manifest& manifest) {
  size_t recorded = 0;
  for (const Status& outcome : Record(helpers, manifest, /*claims_name=*/false)) {
    if (outcome.ok()) {
      ++recorded;
    } else {
      Warn(outcome.error().message);
    }
  }
  return recorded;
}

// The objects that no helper knows to be removed, by name.
std::vector<Entry> Reconcile(const std::vector<std::pair<Helper, wire::ObjectReply>>& replies) {
  std::map<std::pair<std::string, uint64_t>, Entry> entries;
  for (const auto& [helper, reply] : replies) {
    for (const wire::Manifest& manifest : reply.manifests()) {
      const auto [place, is_new] = entries.try_emplace({manifest.name(), manifest.id()});
      if (is_new || manifest.removed()) place->second.manifest = manifest;
      if (!manifest.removed()) place->second.keepers.push_back(helper);
    }
  }
  std::vector<Entry> living;
  for (auto& [key, entry] : entries) {
    if (entry.manifest.removed()) {
      RecordOrWarn(entry.keepers, entry.manifest);
    } else {
      living.push_back(std::move(entry));
    }
  }
  return living;
}

Result<wire::ObjectReply> ListAllPages(HelperLink& helper) {
  wire::ObjectReply all;
  wire::ObjectCall call;
  do {
    call.set_list_after(all.cursor());
    SL_ASSIGN(const wire::ObjectReply page, helper.Call(call));
    all.MergeFrom(page);
    all.set_cursor(page.cursor());
  } while (all.cursor() > call.list_after());
  return all;
}

}  // namespace

Status ValidateName(const std::string& name) {
  const auto refuse = [](std::string_view fault) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "the name {}; use 1 to {} bytes of UTF-8 without control characters", fault,
                     kMaxNameBytes);
  };
  if (name.empty()) return refuse("is empty");
  if (name.size() > kMaxNameBytes) return refuse(fmt::format("has {} bytes", name.size()));
  if (!IsUtf8(name)) return refuse("is not UTF-8");
  if (Printable(name) != name) return refuse(fmt::format("\"{}\" has a control character", name));
  return {};
}

Result<Catalogue::Replies> Catalogue::AskAll(
    const std::function<Result<wire::ObjectReply>(HelperLink&)>& ask) {
  std::vector<wire::ObjectReply> answers(helpers_.size());
  const std::vector<Status> outcomes = InParallel(helpers_.size(), [&](size_t i) -> Status {
    SL_ASSIGN(answers[i], ask(*helpers_[i]));
    return {};
  });
  Replies replies;
  Helpers answering;
  for (size_t i = 0; i < outcomes.size(); ++i) {
    if (outcomes[i].ok()) {
      replies.emplace_back(helpers_[i], std::move(answers[i]));
      answering.push_back(helpers_[i]);
    } else {
      Warn("going on without " + outcomes[i].error().message);
    }
  }
  if (replies.empty()) return outcomes.front().error().Within("no helper serves objects");
  helpers_ = std::move(answering);
  return replies;
}

Result<Catalogue::Replies> Catalogue::AskAll(const wire::ObjectCall& call) {
  return AskAll([&call](HelperLink& helper) { return helper.Call(call); });
}

Result<std::vector<Entry>> Catalogue::FindAll(const std::string& name) {
  wire::ObjectCall call;
  call.set_find(name);
  SL_ASSIGN(const Replies replies, AskAll(call));
  return Reconcile(replies);
}

Result<Entry> Catalogue::Find(const std::string& name, const std::string& id) {
  SL_ASSIGN(std::vector<Entry> entries, FindAll(name));
  std::erase_if(entries, [&](const Entry& entry) {
    return !id.empty() && ObjectIdText(entry.manifest.id()) != LowerCase(id);
  });
  if (entries.size() == 1) return std::move(entries.front());
  if (entries.empty()) {
    return MakeError(ErrorCode::kNotFound,
                     "none of the {} live helpers knows an object \"{}\"{}; `stripeline list` "
                     "shows what they have",
                     helpers_.size(), name, id.empty() ? "" : " with the id " + id);
  }
  return MakeError(ErrorCode::kAlreadyExists,
                   "{} objects are named \"{}\"; choose one with --id, as `stripeline list` shows "
                   "them",
                   entries.size(), name);
}

Result<std::vector<wire::Manifest>> Catalogue::List() {
  SL_ASSIGN(const Replies replies, AskAll(ListAllPages));
  std::vector<wire::Manifest> manifests;
  for (Entry& entry : Reconcile(replies)) manifests.push_back(std::move(entry.manifest));
  return manifests;
}

Result<Catalogue::Copies> Catalogue::Locate(const wire::Manifest& manifest) {
  wire::ObjectCall call;
  call.set_inventory(manifest.id());
  SL_ASSIGN(const Replies replies, AskAll(call));
  Copies copies;
  for (const auto& [helper, reply] : replies) {
    for (const int64_t id : reply.block_ids()) copies[id].push_back(helper);
  }
  return copies;
}

Status Catalogue::Add(const wire::Manifest& manifest, const Helpers& holders) {
  const auto record = [&](const Helpers& helpers) -> Status {
    const std::vector<Status> outcomes = Record(helpers, manifest, /*claims_name=*/true);
    for (size_t i = 0; i < helpers.size(); ++i) {
      if (outcomes[i].ok()) continue;
      const Error& error = outcomes[i].error();
      if (error.code == ErrorCode::kAlreadyExists || Contains(holders, helpers[i])) return error;
      Warn(error.message);
    }
    return {};
  };
  // One record makes the object exist, so by then its blocks must not depend on this process.
  Status added = KeepBlocks(holders, manifest.id());
  // The first helper goes alone, so that of two puts that race for a name, one wins everywhere.
  if (added.ok()) added = record({helpers_.front()});
  if (added.ok()) added = record({helpers_.begin() + 1, helpers_.end()});
  if (!added.ok()) Record(helpers_, RemovalOf(manifest), /*claims_name=*/false);
  return added;
}

size_t Catalogue::Spread(const Entry& entry) {
  Helpers lacking = helpers_;
  std::erase_if(lacking, [&](const Helper& helper) { return Contains(entry.keepers, helper); });
  return RecordOrWarn(lacking, entry.manifest);
}

Status Catalogue::Remove(const wire::Manifest& manifest) {
  if (RecordOrWarn(helpers_, RemovalOf(manifest)) > 0) return {};
  return MakeError(
      ErrorCode::kUnavailable,
      "no helper could record the removal of \"{}\"; see to their disks, and try again",
      manifest.name());
}

}  // namespace stripeline::cli
