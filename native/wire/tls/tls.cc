#include "wire/tls/tls.h"

#include <utility>

namespace stripeline {

Result<TlsPtr> Tls::Load(TlsFiles files, Rules rules) {
  const TlsPtr tls(new Tls(std::move(files), std::move(rules)));
  SL_TRY(tls->Look());
  tls->next_look_ = Clock::now() + kLookInterval;
  return tls;
}

std::shared_ptr<const Credentials> Tls::Current() const {
  std::unique_lock lock(mutex_);
  if (Clock::now() < next_look_) return current_;
  // Only this thread waits for the disk.
  next_look_ = TimePoint::max();
  lock.unlock();
  const Result<bool> taken = Look();
  const std::string failure = taken.ok() ? "" : taken.error().message;
  const bool failure_changed = std::exchange(last_failure_, failure) != failure;
  if (rules_.on_change && (taken.ok() ? *taken : failure_changed)) {
    rules_.on_change(taken.ok() ? Status() : taken.error());
  }
  lock.lock();
  next_look_ = Clock::now() + kLookInterval;
  return current_;
}

Result<bool> Tls::Look() const {
  SL_ASSIGN(Credentials::Texts texts, Credentials::Read(files_));
  if (current_ && current_->texts() == texts) return false;
  SL_ASSIGN(std::shared_ptr<const Credentials> fresh, Credentials::Parse(files_, std::move(texts)));
  if (rules_.check) SL_TRY(rules_.check(*fresh));
  const std::lock_guard lock(mutex_);
  current_ = std::move(fresh);
  return true;
}

}  // namespace stripeline
