#include "helper/shim/lender.h"

#include "base/log.h"
#include "wire/convert.h"

namespace stripeline {
namespace {

class ShimLease final : public FileLease {
 public:
  ShimLease(std::shared_ptr<ShimLink> shim, uint64_t handle, BlockRef block, DiskPatience patience)
      : shim_(std::move(shim)), handle_(handle), block_(std::move(block)), patience_(patience) {}

  ~ShimLease() override {
    wire::HelperMessage request;
    request.mutable_release()->set_handle(handle_);
    if (damage_) *request.mutable_release()->mutable_damage() = Encode(*damage_);
    // If the shim has gone away, it has released everything.
    std::ignore = shim_->Call(std::move(request), patience_.read);
  }

  void OnDamage(const Error& error) override {
    Log(LogLevel::kWarning, "telling the shim about {}: {}", block_.ToString(), error.message);
    damage_ = error;
  }

  Status Seal(ByteView last_checksum) override {
    wire::HelperMessage request;
    request.mutable_seal()->set_handle(handle_);
    request.mutable_seal()->set_last_checksum(last_checksum.data(), last_checksum.size());
    SL_ASSIGN(const ShimLink::Answer answer, shim_->Call(std::move(request), patience_.write));
    if (answer.message.has_done()) return {};
    return MakeError(ErrorCode::kProtocol, "the shim gave a wrong kind of answer to a seal");
  }

 private:
  const std::shared_ptr<ShimLink> shim_;
  const uint64_t handle_;
  const BlockRef block_;
  const DiskPatience patience_;
  std::optional<Error> damage_;
};

}  // namespace

void Lender::Set(std::shared_ptr<ShimLink> shim) {
  const std::lock_guard lock(mutex_);
  shim_ = std::move(shim);
}

Result<std::shared_ptr<ShimLink>> Lender::Attached() const {
  const std::lock_guard lock(mutex_);
  if (shim_) return shim_;
  return MakeError(ErrorCode::kUnavailable, "no {} is attached to this helper", owner_);
}

Result<Loan> Lender::Borrow(wire::HelperMessage request, const BlockRef& block,
                            Millis timeout) const {
  SL_ASSIGN(const std::shared_ptr<ShimLink> shim, Attached());
  const bool links = request.stage().has_link();
  SL_ASSIGN(ShimLink::Answer answer, shim->Call(std::move(request), timeout));
  const wire::FilesReply& reply = answer.message.files();
  if (!answer.message.has_files()) {
    return MakeError(ErrorCode::kProtocol, "the {} answered without files", owner_);
  }
  Loan loan{std::make_unique<ShimLease>(shim, reply.handle(), block, patience_),
            {.volume = reply.volume()}};
  if (links) return loan;
  if (answer.descriptors.size() != descriptors_) {
    return MakeError(ErrorCode::kBusy,
                     "{} descriptors came from the {}, not {}; is the helper's limit reached?",
                     answer.descriptors.size(), owner_, descriptors_);
  }
  loan.files.data = std::move(answer.descriptors[0]);
  if (descriptors_ > 1) loan.files.meta = std::move(answer.descriptors[1]);
  return loan;
}

}  // namespace stripeline
