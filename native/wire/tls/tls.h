#pragma once

#include <functional>
#include <mutex>

#include "base/clock.h"
#include "wire/tls/credentials.h"

namespace stripeline {

class Tls;
// Null means plaintext, wherever one is taken.
using TlsPtr = std::shared_ptr<const Tls>;

// A process's credentials, which follow their files. Safe on any thread.
class Tls {
 public:
  static constexpr Millis kLookInterval{1000};

  struct Rules {
    // Credentials that fail this are not taken.
    std::function<Status(const Credentials&)> check;
    // Hears once of each change to the files, and whether it was taken.
    std::function<void(const Status&)> on_change;
  };

  static Result<TlsPtr> Load(TlsFiles files, Rules rules = {});

  // The same object until the files change. While they are unfit, as when only some have been
  // replaced, the last good credentials stay.
  std::shared_ptr<const Credentials> Current() const;

  const TlsFiles& files() const { return files_; }

 private:
  Tls(TlsFiles files, Rules rules) : files_(std::move(files)), rules_(std::move(rules)) {}
  // Returns whether it took new credentials.
  Result<bool> Look() const;

  const TlsFiles files_;
  const Rules rules_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Credentials> current_;
  mutable TimePoint next_look_;
  mutable std::string last_failure_;
};

}  // namespace stripeline
