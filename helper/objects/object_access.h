// Who may make which call of objects.proto, and what the audit trail keeps of them.
#pragma once

#include "wire/objects.pb.h"
#include "wire/socket.h"

namespace stripeline {

// A call that changes anything needs an admin.
Status CheckAccess(const Socket& caller, const wire::ObjectCall& call);

// Records a refusal, and any change but the pieces of a block.
void AuditObjectCall(const Socket& caller, const wire::ObjectCall& call, const Status& outcome);

}  // namespace stripeline
