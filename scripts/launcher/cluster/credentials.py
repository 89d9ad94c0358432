"""Makes the keys and certificates of a secure cluster."""

import secrets
import shutil
from pathlib import Path

from launcher import paths
from launcher.cluster.kdc import Kdc
from launcher.cluster.layout import ADMIN, READER, Layout
from launcher.cluster.security import STORE_PASSWORD, client_principal
from launcher.errors import LauncherError
from launcher.shell import capture
from launcher.toolchain.hadoop import Hadoop, java_program, join_classpath
from launcher.toolchain.kerberos import prepare_kerberos

_DAYS = "3650"
_LOGIN_HOOK = Path(__file__).with_name("KerberosLogin.java")
_QUICK_START = "-J-XX:TieredStopAtLevel=1"


def make_hadoop_credentials(layout: Layout) -> None:
    """Keeps those that are there, unless the hosts or the user have changed."""
    prepare_kerberos()
    files = layout.security
    stamp = files.directory / "made-for"
    subjects = " ".join([client_principal(), *layout.web_hosts])
    if stamp.exists() and stamp.read_text() == subjects:
        return
    shutil.rmtree(files.directory, ignore_errors=True)
    files.directory.mkdir(mode=0o700)
    Kdc(layout).create_realm()
    # kadmin.local exits with 0 whatever became of its requests.
    if not (files.daemon_keytab.exists() and files.client_keytab.exists()):
        raise LauncherError(f"kadmin.local wrote no keytabs; is {layout.directory}'s disk full?")
    files.cookie_secret.write_text(secrets.token_hex())
    _make_web_certificate(layout)
    jars = join_classpath(Hadoop(layout.spec.hadoop).jars())
    options = ["-proc:none", "--release", "8", "-cp", jars, "-d", str(files.login_hook)]
    capture([java_program("javac"), _QUICK_START, *options, _LOGIN_HOOK])
    stamp.write_text(subjects)


def make_stripeline_certificates(layout: Layout) -> None:
    """One for each address, which the helpers and the coordinator there share."""
    hosts = [layout.master, *map(layout.host, range(layout.spec.datanodes))]
    roles = {host.address: "--helper" for host in hosts} | {ADMIN: "--admin", READER: "--read-only"}
    missing = [
        word
        for name, role in roles.items()
        if not (layout.tls_dir / f"{name}.pem").exists()
        for word in (role, name)
    ]
    if missing:
        capture([paths.CLI, "certs", "--dir", layout.tls_dir, "--days", _DAYS, *missing])


def _make_web_certificate(layout: Layout) -> None:
    """One, signed by itself, for all of Hadoop's web ports."""

    def keytool(store: Path, *arguments: str | Path) -> None:
        entry: list[str | Path] = ["-keystore", store, "-storepass", STORE_PASSWORD]
        capture([java_program("keytool"), _QUICK_START, *arguments, *entry, "-alias", "web"])

    files = layout.security
    names = ",".join(["dns:localhost", *(f"ip:{host}" for host in layout.web_hosts)])
    subject = ["-dname", "CN=localhost", "-ext", f"san={names}", "-validity", _DAYS]
    keytool(files.web_keystore, "-genkeypair", "-keyalg", "EC", *subject)
    keytool(files.web_keystore, "-exportcert", "-rfc", "-file", files.web_certificate)
    keytool(files.web_truststore, "-importcert", "-noprompt", "-file", files.web_certificate)
