#include "volume/node/catalogue.h"

#include <set>

#include "volume/group/election.h"
#include "volume/progress.h"

namespace stripeline::volume {
namespace {

// Clients locate again and again while a helper hangs, so they cannot wait long for it.
constexpr Millis kDescribePatience{1500};
constexpr Millis kStartPatience{30'000};
constexpr Millis kStartPollInterval{100};

void MergeView(GroupView& merged, const GroupView& view) {
  if (view.epoch() > merged.epoch() || merged.members().empty()) {
    merged = view;
  } else if (view.epoch() == merged.epoch()) {
    merged.set_serving(merged.serving() | view.serving());
    merged.set_rebuilding(merged.rebuilding() | view.rebuilding());
    merged.set_pending_bytes(merged.pending_bytes() + view.pending_bytes());
    merged.set_moved_stripes(std::max(merged.moved_stripes(), view.moved_stripes()));
    if (!view.trouble().empty()) merged.set_trouble(view.trouble());
  }
  merged.set_running(merged.present() != 0 && merged.serving() == merged.present());
}

// Asks helpers what they know, each once, and puts it together.
class Survey {
 public:
  Survey(Context& context, Request::Search search) : context_(context) {
    *request_.mutable_describe() = std::move(search);
  }

  // Also asks the members that the answers name.
  Task<Status> Ask(Members helpers) {
    while (!helpers.empty()) {
      std::vector<Task<Status>> calls;
      for (const Member& helper : helpers) {
        if (asked_.insert(helper.name()).second) calls.push_back(AskOne(helper));
      }
      co_await All(context_.host.executor, std::move(calls));
      helpers = Unasked();
    }
    co_return Status();
  }

  bool IsAllRunning() const {
    return !volumes_.empty() && std::ranges::all_of(volumes_, [](const auto& each) {
      return std::ranges::all_of(each.second.groups(), &GroupView::running);
    });
  }

  Task<Status> Forget(uint64_t volume) {
    Request request;
    request.set_volume(volume);
    request.mutable_forget();
    std::vector<Task<Result<Reply>>> calls;
    for (const Member& helper : answered_) calls.push_back(context_.peers.Call(helper, request));
    const auto replies = co_await All(context_.host.executor, std::move(calls));
    if (std::ranges::any_of(replies, &Result<Reply>::ok)) co_return Status();
    if (replies.empty()) co_return Error{ErrorCode::kUnavailable, "no helper answers"};
    co_return replies.front().error();
  }

  // Helpers that missed a removal hear of it now.
  Task<Reply> Finish() {
    Reply reply;
    for (const auto& [id, view] : volumes_) {
      if (removed_.contains(id)) {
        std::ignore = co_await Forget(id);
      } else {
        *reply.add_volumes() = view;
      }
    }
    co_return reply;
  }

 private:
  Members Unasked() const {
    Members members;
    for (const auto& [id, volume] : volumes_) {
      for (const GroupView& group : volume.groups()) {
        std::ranges::copy_if(group.members(), std::back_inserter(members), [&](const Member& each) {
          return !asked_.contains(each.name()) && !context_.peers.IsSilent(each);
        });
      }
    }
    return members;
  }

  // A slow answer is no sign that its helper is dead, so Peers does not hear of it.
  Task<Status> AskOne(Member helper) {
    const bool is_self = helper.name() == context_.host.self.name();
    helper.set_node(is_self ? context_.host.self.node() : 0);
    SL_CO_ASSIGN(const Reply reply,
                 co_await context_.peers.Call(helper, request_, kDescribePatience));
    answered_.push_back(helper);
    removed_.insert(reply.removed().begin(), reply.removed().end());
    for (const VolumeView& view : reply.volumes()) {
      const uint32_t groups = std::min(view.spec().groups(), Geometry::kMaxGroups);
      VolumeView& merged = volumes_[view.spec().id()];
      *merged.mutable_spec() = view.spec();
      for (uint32_t group = merged.groups_size(); group < groups; ++group) {
        merged.add_groups()->set_group(group);
      }
      for (const GroupView& group : view.groups()) {
        if (group.group() < groups) MergeView(*merged.mutable_groups(group.group()), group);
      }
    }
    co_return Status();
  }

  Context& context_;
  Request request_;
  std::set<std::string> asked_;
  Members answered_;
  std::map<uint64_t, VolumeView> volumes_;
  std::set<uint64_t> removed_;
};

Request::Search ById(uint64_t volume) {
  Request::Search search;
  search.set_id(volume);
  return search;
}

Config FirstConfig(const Geometry& geometry, const Members& members) {
  Config config;
  config.mutable_members()->Add(members.begin(), members.end());
  config.mutable_stale()->Resize(geometry.slots(), 0);
  config.set_present(FirstBits(geometry.slots()));
  for (int slot = 0; slot < geometry.data_slots(); ++slot) config.add_logs()->set_head(slot);
  *config.mutable_progress() = NoProgress(geometry);
  return config;
}

Task<Result<Reply>> Found(Context& context, const Geometry& geometry, Members helpers) {
  std::vector<Task<Result<Reply>>> joins;
  uint32_t group = 0;
  for (const Members& members : PlaceGroups(geometry, std::move(helpers))) {
    Request request;
    request.set_group(group++);
    *request.mutable_join()->mutable_spec() = geometry.spec();
    *request.mutable_join()->mutable_config() = FirstConfig(geometry, members);
    for (size_t slot = 0; slot < members.size(); ++slot) {
      request.set_to(slot);
      joins.push_back(context.peers.Call(members[slot], request));
    }
  }
  Executor& executor = context.host.executor;
  SL_CO_TRY(co_await AllOk(executor, std::move(joins)));
  const TimePoint deadline = executor.Now() + kStartPatience;
  while (executor.Now() < deadline) {
    co_await executor.Sleep(kStartPollInterval);
    SL_CO_ASSIGN(Reply reply, co_await Locate(context, ById(geometry.spec().id())));
    const auto is_whole = [&](const GroupView& view) {
      return view.running() && view.present() == FirstBits(geometry.slots());
    };
    if (reply.volumes_size() == 1 && std::ranges::all_of(reply.volumes(0).groups(), is_whole)) {
      co_return reply;
    }
  }
  co_return MakeError(ErrorCode::kTimedOut, "its groups did not start; see the helpers' logs");
}

}  // namespace

Task<Result<Reply>> Locate(Context& context, Request::Search search) {
  const bool is_by_id = search.id() != 0;
  Survey survey(context, std::move(search));
  SL_CO_TRY(co_await survey.Ask(Members(1, context.host.self)));
  bool may_miss = false;
  if (!is_by_id || !survey.IsAllRunning()) {
    Members helpers = co_await context.host.network.Roster();
    may_miss = helpers.empty();
    SL_CO_TRY(co_await survey.Ask(std::move(helpers)));
  }
  Reply reply = co_await survey.Finish();
  reply.set_more(may_miss && reply.volumes().empty());
  co_return reply;
}

Task<Result<Reply>> Create(Context& context, Spec spec) {
  spec.set_id(context.host.random() | 1);
  const uint32_t asked_groups = spec.groups();
  spec.set_groups(std::max(asked_groups, 1U));
  SL_CO_ASSIGN(const Geometry shape, Geometry::Of(spec));
  Request::Search by_name;
  by_name.set_name(spec.name());
  SL_CO_ASSIGN(const Reply existing, co_await Locate(context, by_name));
  if (!existing.volumes().empty()) {
    co_return MakeError(ErrorCode::kAlreadyExists,
                        "there is a volume \"{}\" already; delete it, or choose another name",
                        spec.name());
  }
  Members helpers = co_await FindSpares(context, Config(), std::set<uint64_t>());
  if (std::ssize(helpers) < shape.slots()) {
    co_return MakeError(
        ErrorCode::kInvalidArgument,
        "{} needs {} live helpers with a plain_dir that has room, and there are {}; "
        "start more, or choose a narrower code",
        shape.code().name(), shape.slots(), helpers.size());
  }
  if (asked_groups == 0) {
    spec.set_groups(
        std::min<uint64_t>({helpers.size(), Geometry::kMaxGroups, shape.layout().stripes()}));
  }
  SL_CO_ASSIGN(const Geometry geometry, Geometry::Of(spec));
  Result<Reply> founded = co_await Found(context, geometry, std::move(helpers));
  if (!founded.ok()) std::ignore = co_await Remove(context, spec.id());
  co_return founded;
}

Task<Result<Reply>> Remove(Context& context, uint64_t volume) {
  Survey survey(context, ById(volume));
  Members helpers = co_await context.host.network.Roster();
  helpers.push_back(context.host.self);
  SL_CO_TRY(co_await survey.Ask(std::move(helpers)));
  SL_CO_TRY(co_await survey.Forget(volume));
  co_return Reply();
}

}  // namespace stripeline::volume
