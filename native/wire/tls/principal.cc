#include "wire/tls/principal.h"

#include "base/clock.h"
#include "base/contains.h"

namespace stripeline {

std::string_view RoleName(Role role) {
  constexpr std::array<std::string_view, kRoles.size()> kNames = {"helper", "admin", "read-only"};
  return kNames.at(static_cast<size_t>(role));
}

std::string RoleUnit(Role role) { return fmt::format("stripeline-{}", RoleName(role)); }

std::string RoleUri(Role role) { return fmt::format("stripeline://role/{}", RoleName(role)); }

Status Principal::MayActAs(Role role) const {
  if (UnixMillis() > expiry_unix_ms) {
    return MakeError(ErrorCode::kCertificateExpired,
                     "the certificate of {} has expired; renew it with stripeline certs", name);
  }
  if (Contains(roles, role) || (role == Role::kReadOnly && !roles.empty())) return {};
  return MakeError(ErrorCode::kWrongRole,
                   "the certificate of {} has the role {}, but this needs the role {}; use one "
                   "from stripeline certs --{}, or one with OU={}",
                   name, RoleNames(), RoleName(role), RoleName(role), RoleUnit(role));
}

std::string Principal::RoleNames() const {
  std::string names;
  for (const Role role : roles) names.append(names.empty() ? "" : ",").append(RoleName(role));
  return names.empty() ? "none" : names;
}

}  // namespace stripeline
