#pragma once

#include "base/file.h"
#include "base/testing/support.h"
#include "wire/tls/authority.h"
#include "wire/tls/tls.h"

namespace stripeline {

// A CA in a folder of its own.
class TestAuthority {
 public:
  TestAuthority() { EXPECT_TRUE(IsOk(ReplaceFile(ca(), authority_.certificate))); }

  std::string ca() const { return dir_ / "ca.pem"; }

  // Replaces the files of an earlier one of this name. A negative lifetime has passed.
  TlsFiles Issue(const std::string& name, std::vector<Role> roles,
                 std::chrono::seconds lifetime = std::chrono::days(1)) const {
    TlsFiles files{ca(), dir_ / (name + ".pem"), dir_ / (name + ".key")};
    const Issued issued =
        *stripeline::Issue(authority_, {name, std::move(roles), {"127.0.0.1"}, lifetime});
    EXPECT_TRUE(IsOk(ReplaceFile(files.key, issued.key)));
    EXPECT_TRUE(IsOk(ReplaceFile(files.certificate, issued.certificate)));
    return files;
  }

  TlsPtr As(Role role) const { return *Tls::Load(Issue(std::string(RoleName(role)), {role})); }
  TlsPtr Anonymous() const { return *Tls::Load({ca()}); }

 private:
  const TempDir dir_;
  const Issued authority_ = *MakeAuthority(std::chrono::days(2));
};

}  // namespace stripeline
