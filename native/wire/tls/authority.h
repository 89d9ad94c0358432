// A small certificate authority, with P-256 keys.
#pragma once

#include <chrono>

#include "wire/tls/principal.h"

namespace stripeline {

// In PEM form.
struct Issued {
  std::string certificate;
  std::string key;
};

struct Applicant {
  std::string name;
  std::vector<Role> roles;
  std::vector<std::string> hosts;  // DNS names and IP addresses, without commas.
  std::chrono::seconds lifetime{};
};

Result<Issued> MakeAuthority(std::chrono::seconds lifetime);

// The certificate is valid from an hour ago, for clocks that differ, and no longer than the CA's.
Result<Issued> Issue(const Issued& authority, const Applicant& applicant);

}  // namespace stripeline
