#include "base/thread_group.h"

#include <algorithm>
#include <system_error>

namespace stripeline {

Result<std::thread> StartThread(std::function<void()> work) {
  try {
    return std::thread(std::move(work));
  } catch (const std::system_error& error) {
    return MakeError(ErrorCode::kBusy, "cannot start a thread: {}", error.what());
  }
}

Status ThreadGroup::Start(std::function<void()> work) {
  const std::lock_guard lock(mutex_);
  members_.remove_if([](Member& member) {
    if (member.state != Member::State::kEnded) return false;
    member.thread.join();
    return true;
  });
  const auto idle = std::ranges::find(members_, Member::State::kIdle, &Member::state);
  if (idle != members_.end()) {
    idle->work = std::move(work);
    idle->state = Member::State::kWorking;
    idle->called.notify_one();
    return {};
  }
  if (members_.size() >= max_threads_) {
    return MakeError(ErrorCode::kBusy, "the limit of {} at once is reached", max_threads_);
  }
  Member& member = members_.emplace_back();
  member.work = std::move(work);
  auto thread = StartThread([this, &member] { Serve(member); });
  if (!thread.ok()) {
    members_.pop_back();
    return thread.error();
  }
  member.thread = *std::move(thread);
  return {};
}

void ThreadGroup::Serve(Member& member) {
  constexpr std::chrono::seconds kLinger{1};
  std::unique_lock lock(mutex_);
  while (member.state == Member::State::kWorking) {
    lock.unlock();
    member.work();
    member.work = nullptr;  // What it captured may be slow to destroy, and joining must not be.
    lock.lock();
    member.state = Member::State::kIdle;
    member.called.wait_for(lock, kLinger, [&member] {
      return member.state == Member::State::kWorking || member.dismissed;
    });
  }
  member.state = Member::State::kEnded;
}

void ThreadGroup::Join() {
  std::list<Member> members;
  {
    const std::lock_guard lock(mutex_);
    members.swap(members_);
    for (Member& member : members) {
      member.dismissed = true;
      member.called.notify_one();
    }
  }
  for (Member& member : members) member.thread.join();
}

}  // namespace stripeline
