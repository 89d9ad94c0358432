"""Certificates for tests, and the files that name them."""

from pathlib import Path

from launcher import paths
from launcher.shell import capture

HOST = "127.0.0.1"


def issue(folder: Path, days: int = 365) -> Path:
    """A CA, a helper's certificate for HOST, an admin's for ana and a read-only one for rob."""
    holders = ["--helper", HOST, "--admin", "ana", "--read-only", "rob"]
    capture([paths.CLI, "certs", "--dir", folder, "--days", str(days), *holders])
    return folder


def issue_expired(folder: Path) -> str:
    """One that the folder's CA signed. Returns its name."""
    request = ["-subj", "/OU=stripeline-helper/CN=old", "-keyout", "old.key", "-out", "old.csr"]
    capture(["openssl", "req", "-newkey", "rsa:2048", "-noenc", *request], cwd=folder)
    signing = ["-in", "old.csr", "-out", "old.pem", "-CA", "ca.pem", "-CAkey", "ca.key"]
    capture(["openssl", "x509", "-req", *signing, "-days", "-1"], cwd=folder)
    return "old"


def tls_settings(folder: Path, name: str, ca: Path | None = None) -> dict[str, str]:
    """`ca` is the folder of another CA to trust."""
    return {
        "tls_ca": f"{ca or folder}/ca.pem",
        "tls_certificate": f"{folder}/{name}.pem",
        "tls_key": f"{folder}/{name}.key",
    }


def tls_options(folder: Path, name: str, ca: Path | None = None) -> list[str]:
    settings = tls_settings(folder, name, ca)
    return [f"--{key.replace('_', '-')}={path}" for key, path in settings.items()]
