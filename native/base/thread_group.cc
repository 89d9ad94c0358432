#include "base/thread_group.h"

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
    if (!member.ended) return false;
    member.thread.join();
    return true;
  });
  if (members_.size() >= max_threads_) {
    return MakeError(ErrorCode::kBusy, "the limit of {} at once is reached", max_threads_);
  }
  Member& member = members_.emplace_back();
  auto thread = StartThread([&member, work = std::move(work)]() mutable {
    work();
    work = nullptr;  // What it captured may be slow to destroy, and joining must not be.
    member.ended = true;
  });
  if (!thread.ok()) {
    members_.pop_back();
    return thread.error();
  }
  member.thread = *std::move(thread);
  return {};
}

void ThreadGroup::Join() {
  std::list<Member> members;
  {
    const std::lock_guard lock(mutex_);
    members.swap(members_);
  }
  for (Member& member : members) member.thread.join();
}

}  // namespace stripeline
