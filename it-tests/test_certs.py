"""`stripeline certs`, judged by openssl, and what the daemons make of unfit files."""

import json
import stat
import subprocess
from pathlib import Path

import pytest

from launcher import paths
from launcher.shell import capture
from support.certificates import HOST, issue, issue_expired, tls_settings


def _certs(folder: Path, *options: str) -> subprocess.CompletedProcess[str]:
    command = [paths.CLI, "certs", "--dir", folder, "--json", *options]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_a_second_run_keeps_the_ca_and_keys_are_private(tmp_path: Path) -> None:
    ca = issue(tmp_path) / "ca.pem"
    before = ca.read_bytes()
    written = json.loads(_certs(tmp_path, "--helper", "a.test, 10.0.0.1", "b.test").stdout)[
        "written"
    ]
    assert [Path(file).name for file in written] == [
        "a.test.pem",
        "a.test.key",
        "b.test.pem",
        "b.test.key",
    ]
    assert ca.read_bytes() == before
    verify = ["openssl", "verify", "-x509_strict", "-CAfile", ca, "-purpose", "sslserver"]
    capture([*verify, "-verify_hostname", "a.test", "-verify_ip", "10.0.0.1", written[0]])
    assert {stat.S_IMODE(key.stat().st_mode) for key in tmp_path.glob("*.key")} == {0o600}

    (tmp_path / "ca.key").unlink()
    assert "needs both ca.pem and ca.key" in _certs(tmp_path, "--admin", "x").stderr
    assert ca.read_bytes() == before


@pytest.mark.parametrize(
    "options",
    [
        "--admin=../up",
        "--admin=CA",
        "--admin=a --read-only=A",
        "--helper=a,,b",
        "--helper=,",
        "--days=0",
    ],
)
def test_a_bad_name_writes_nothing(tmp_path: Path, options: str) -> None:
    assert _certs(tmp_path, *options.split()).returncode == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("daemon", [paths.HELPER, paths.COORDINATOR])
def test_a_daemon_names_what_is_wrong_with_its_files(tmp_path: Path, daemon: Path) -> None:
    def check(settings: dict[str, str]) -> str:
        file = tmp_path / "settings.toml"
        lines = {"listen": "0.0.0.0:0", **settings}.items()
        file.write_text("".join(f'{key} = "{value}"\n' for key, value in lines))
        done = subprocess.run(
            [daemon, "--config", file, "--check"], capture_output=True, text=True, check=False
        )
        return done.stderr if done.returncode else ""

    good = tls_settings(issue(tmp_path), HOST)
    assert check(good) == ""
    assert "set tls_ca" in check({})
    assert "tls_key" in check({**good, "tls_key": ""})
    assert "is not the key" in check({**good, "tls_key": f"{tmp_path}/ana.key"})
    assert "needs serverAuth" in check(tls_settings(tmp_path, "ana"))
    assert "has expired" in check(tls_settings(tmp_path, issue_expired(tmp_path)))
    assert "trusted CA" in check(tls_settings(tmp_path, HOST, ca=issue(tmp_path / "other")))
