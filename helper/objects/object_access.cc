#include "helper/objects/object_access.h"

#include "wire/objects.h"
#include "wire/tls/daemon_tls.h"

namespace stripeline {
namespace {

bool OnlyReads(const wire::ObjectCall& call) {
  return call.has_find() || call.has_list_after() || call.has_inventory() || call.has_read() ||
         (call.has_check() && !call.check().discard_if_corrupt());
}

AuditEvent EventOf(const wire::ObjectCall& call) {
  if (call.has_record()) {
    const wire::Manifest& manifest = call.record().manifest();
    return {.action = manifest.removed() ? "remove" : "put", .arguments = manifest.name()};
  }
  if (call.has_repair()) {
    const wire::Group& group = call.repair().task().group();
    return {.action = "repair", .arguments = fmt::format("{}:blk_{}", group.pool(), group.id())};
  }
  if (call.has_keep()) return {.action = "keep", .arguments = ObjectPool(call.keep())};
  if (OnlyReads(call)) return {.action = "read"};
  if (call.has_check())
    return {.action = "discard-if-corrupt", .arguments = Decode(call.check().block()).ToString()};
  return {.action = "write"};
}

}  // namespace

Status CheckAccess(const Socket& caller, const wire::ObjectCall& call) {
  return caller.CheckRole(OnlyReads(call) ? Role::kReadOnly : Role::kAdmin);
}

void AuditObjectCall(const Socket& caller, const wire::ObjectCall& call, const Status& outcome) {
  const bool refused = !outcome.ok() && IsCertificateRefusal(outcome.error().code);
  if (!refused && (OnlyReads(call) || call.has_write())) return;
  AuditEvent event = EventOf(call);
  event.from = caller.peer();
  event.outcome = outcome;
  AuditAs(caller.principal(), std::move(event));
}

}  // namespace stripeline
