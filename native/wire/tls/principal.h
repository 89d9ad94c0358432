// Whom a certificate names, and what they may do.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/result.h"

namespace stripeline {

// The coordinator holds a helper's certificate.
enum class Role { kHelper, kAdmin, kReadOnly };
inline constexpr std::array kRoles = {Role::kHelper, Role::kAdmin, Role::kReadOnly};

std::string_view RoleName(Role role);
// Either of these gives a certificate the role: an OU in its subject, or a URI among its names.
std::string RoleUnit(Role role);
std::string RoleUri(Role role);

struct Principal {
  std::string name;  // The subject's common name.
  std::vector<Role> roles;
  int64_t expiry_unix_ms = 0;  // The first in the chain of certificates.

  // kCertificateExpired or kWrongRole. Every role includes kReadOnly, and none includes another.
  Status MayActAs(Role role) const;
  // Such as "helper,admin", or "none".
  std::string RoleNames() const;
};

}  // namespace stripeline
