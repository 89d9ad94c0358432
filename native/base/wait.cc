#include "base/wait.h"

#include <sys/eventfd.h>

namespace stripeline {

Result<std::shared_ptr<Waker>> Waker::Make() {
  Fd event(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!event.valid()) return ErrnoError(ErrorCode::kBusy, "cannot make an eventfd");
  return std::make_shared<Waker>(std::move(event));
}

void Waker::Wake() const { ::eventfd_write(event_.get(), 1); }

void Waker::Clear() const {
  eventfd_t count = 0;
  ::eventfd_read(event_.get(), &count);
}

void WaitSet::Wait() {
  const TimePoint now = Clock::now();
  const std::chrono::nanoseconds left = std::max(deadline_, now) - now;
  const timespec timeout{left.count() / std::nano::den, left.count() % std::nano::den};
  ::ppoll(watched_.data(), watched_.size(), &timeout, nullptr);
}

void WaitSet::Wait(const Waker& waker) {
  Readable(waker.fd());
  Wait();
  if (watched_.back().revents != 0) waker.Clear();
}

bool WaitSet::Fired(int fd) const {
  return std::any_of(watched_.begin(), watched_.end(),
                     [fd](const pollfd& entry) { return entry.fd == fd && entry.revents != 0; });
}

}  // namespace stripeline
