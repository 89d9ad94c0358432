"""The Kerberos realm of a secure cluster."""

import os
import secrets
import shutil

from launcher.cluster.layout import Layout
from launcher.cluster.security import (
    DAEMON_PRINCIPAL,
    ORDINARY_USER,
    REALM,
    client_principal,
    krb5_conf,
)
from launcher.cluster.service import Service
from launcher.cluster.spec import Settings
from launcher.shell import Command, capture
from launcher.toolchain.kerberos import database_modules, kerberos_program

# Relative paths are in the KDC's folder. It has no UDP port, since the launcher reserves none.
_KDC_CONF = """\
[kdcdefaults]
  kdc_listen = ""
  kdc_tcp_listen = {address}
[realms]
  {realm} = {{
    database_name = ./principals
    key_stash_file = ./stash
    supported_enctypes = aes256-cts-hmac-sha1-96:normal
  }}
[logging]
  default = STDERR
"""


class Kdc(Service):
    ready_line = "commencing operation"

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout, "kdc", layout.master)

    def create_realm(self) -> None:
        """Replaces any earlier realm, and writes the layout's keytabs."""
        layout = self.layout
        shutil.rmtree(self.directory, ignore_errors=True)
        self.directory.mkdir(mode=0o700)
        self._write_conf()
        self._run("kdb5_util", "create", "-s", stdin=f"{secrets.token_hex()}\n" * 2)
        web = [f"HTTP/{host}" for host in ("localhost", *layout.web_hosts)]
        keytabs = {
            layout.security.daemon_keytab: [DAEMON_PRINCIPAL, *web],
            layout.security.client_keytab: [client_principal()],
            layout.security.ordinary_keytab: [f"{ORDINARY_USER}@{REALM}"],
        }
        requests = "".join(
            f"addprinc -randkey {name}\nktadd -k {os.path.relpath(file, self.directory)} {name}\n"
            for file, names in keytabs.items()
            for name in names
        )
        self._run("kadmin.local", stdin=requests)

    def configure(self, overrides: Settings) -> Command:
        self._write_conf()
        return self._command("krb5kdc", "-n")

    def _write_conf(self) -> None:
        text = _KDC_CONF.format(address=self.layout.master_address("kdc"), realm=REALM)
        if modules := database_modules():
            text += f"[dbmodules]\n  db_module_dir = {modules}\n"
        (self.directory / "kdc.conf").write_text(text + krb5_conf(self.layout))

    def _run(self, program: str, *arguments: str, stdin: str) -> None:
        capture(self._command(program, *arguments), cwd=self.directory, stdin=stdin)

    def _command(self, program: str, *arguments: str) -> Command:
        # Nothing is read from /etc.
        files = ["KRB5_CONFIG=kdc.conf", "KRB5_KDC_PROFILE=kdc.conf"]
        return ["env", *files, kerberos_program(program), *arguments]
