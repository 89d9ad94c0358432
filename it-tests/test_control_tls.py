"""Who may call the coordinator, with real processes and real certificates."""

import json
import os
import shutil
import socket
import ssl
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from launcher import paths
from launcher.cluster import web
from launcher.cluster.cluster import Cluster
from launcher.cluster.spec import Spec
from launcher.shell import capture
from launcher.waiting import wait_for

HOST = "127.0.0.1"
Start = Callable[[Spec], Cluster]


@pytest.fixture
def certs(tmp_path: Path) -> Path:
    return _issue(tmp_path / "certs", days=365)


def test_each_refusal_names_its_cause_and_gives_no_data(start_cluster: Start, certs: Path) -> None:
    audit_log = certs / "audit.log"
    cluster = _start(start_cluster, certs, audit_log=str(audit_log))
    other = _issue(certs / "other", days=365)
    _sign_again(certs, "ana", "expired", days=-1)

    assert _ask(cluster, _options(certs, "rob"), "status")["helpers"][0]["tls"]
    refusals = {
        "requires TLS": _ask(cluster, [], "status"),
        "does not accept": _ask(cluster, _options(other, "ana", ca=certs), "status"),
        "trusted CA": _ask(cluster, _options(certs, "ana", ca=other), "status"),
        "expired": _ask(cluster, _options(certs, "expired"), "status"),
        "needs the role admin": _ask(cluster, _options(certs, "rob"), "release", "blk_16"),
        "has the role helper": _ask(cluster, _options(certs, HOST), "trust", "blk_16", "0"),
    }
    for cause, answer in refusals.items():
        assert list(answer) == ["error"]
        assert [words for words in refusals if words in answer["error"]] == [cause], answer

    assert "blk_16" in _ask(cluster, _options(certs, "ana"), "release", "blk_16\n")["error"]
    audit = audit_log.read_text()
    assert audit in "".join(line + "\n" for line in _audit_lines(cluster))
    assert 'action="connect" arguments="" outcome=refused error=certificate_missing' in audit
    rob, ana = (
        next(line for line in audit.splitlines() if f'who="{name}"' in line)
        for name in ("rob", "ana")
    )
    assert f'role="read-only" from="{HOST}:' in rob
    assert 'action="release" arguments="blk_16" outcome=refused error=wrong_role' in rob
    assert 'role="admin"' in ana
    assert r'action="release" arguments="blk_16\x0a" outcome=failed' in ana


def test_without_tls_a_tls_caller_is_told_so_and_actions_are_audited(
    start_cluster: Start, certs: Path
) -> None:
    cluster = start_cluster(Spec(datanodes=1, with_hdfs=False))
    assert "has no TLS" in _ask(cluster, _options(certs, "ana"), "status")["error"]
    _ask(cluster, [], "trust", "blk_16", "1,2")
    (line,) = _audit_lines(cluster)
    assert 'action="trust" arguments="blk_16 1,2" outcome=failed error=not_found' in line


def test_certificates_and_their_ca_are_renewed_without_a_restart(
    start_cluster: Start, tmp_path: Path
) -> None:
    certs = _issue(tmp_path / "certs", days=10)
    cluster = _start(start_cluster, certs)
    assert "TO RENEW" in cluster.coordinator.cli(*_options(certs, "rob"), "status")

    renewed = _issue(tmp_path / "renewed", days=365)
    old = shutil.copytree(certs, tmp_path / "old")
    shutil.copytree(renewed, certs, dirs_exist_ok=True)

    def helper_is_renewed() -> bool:
        helpers = _ask(cluster, _options(renewed, "rob"), "status").get("helpers")
        return bool(helpers and helpers[0]["alive"] and not helpers[0]["certificate_expires_soon"])

    wait_for("the new certificates", helper_is_renewed, timeout_seconds=30)
    assert list(_ask(cluster, _options(old, "rob", ca=renewed), "status")) == ["error"]


def test_heartbeats_go_on_beside_idle_connections(start_cluster: Start, certs: Path) -> None:
    cluster = _start(start_cluster, certs)
    host, _, port = cluster.coordinator.address.partition(":")
    metrics = cluster.layout.master_address("coordinator-metrics")

    def count(name: str, **labels: str) -> float:
        return web.prometheus_sum(metrics, f"stripeline_coordinator_{name}", labels)

    context = ssl.create_default_context(cafile=certs / "ca.pem")
    with context.wrap_socket(socket.create_connection((host, int(port))), server_hostname=HOST) as anonymous, pytest.raises(OSError):
        anonymous.settimeout(30)
        anonymous.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        if not anonymous.recv(1):
            raise ConnectionResetError

    with ExitStack() as stack:
        for _ in range(500):
            stack.enter_context(socket.create_connection((host, int(port)))).sendall(b"\x16")
        wait_for("the connections to arrive", lambda: count("connections", state="new") >= 500)
        beats = count("requests_total", method="Heartbeat", outcome="ok")
        wait_for(
            "a heartbeat", lambda: count("requests_total", method="Heartbeat", outcome="ok") > beats
        )
        assert _ask(cluster, _options(certs, "rob"), "status")["helpers"][0]["alive"]


def _issue(folder: Path, days: int) -> Path:
    holders = ["--helper", HOST, "--admin", "ana", "--read-only", "rob"]
    capture([paths.CLI, "certs", "--dir", folder, "--days", str(days), *holders])
    return folder


def _sign_again(folder: Path, name: str, new_name: str, days: int) -> None:
    files = ["-in", f"{folder}/{name}.pem", "-out", f"{folder}/{new_name}.pem"]
    ca = ["-CA", f"{folder}/ca.pem", "-CAkey", f"{folder}/ca.key"]
    capture(["openssl", "x509", *files, *ca, "-days", str(days)])
    shutil.copy(folder / f"{name}.key", folder / f"{new_name}.key")


def _files(folder: Path, name: str, ca: Path | None = None) -> dict[str, str]:
    return {
        "tls_ca": f"{ca or folder}/ca.pem",
        "tls_certificate": f"{folder}/{name}.pem",
        "tls_key": f"{folder}/{name}.key",
    }


def _options(folder: Path, name: str, ca: Path | None = None) -> list[str]:
    return [f"--{key.replace('_', '-')}={path}" for key, path in _files(folder, name, ca).items()]


def _start(start_cluster: Start, certs: Path, **coordinator_settings: str) -> Cluster:
    files = _files(certs, HOST)
    spec = Spec(
        datanodes=1,
        with_hdfs=False,
        helper_settings=files,
        coordinator_settings={**files, **coordinator_settings},
    )
    with pytest.MonkeyPatch.context() as patch:  # The launcher's own calls need a certificate.
        for key, path in _files(certs, "rob").items():
            patch.setenv(f"STRIPELINE_{key.upper()}", path)
        return start_cluster(spec)


def _ask(cluster: Cluster, options: list[str], *command: str) -> dict[str, Any]:
    done = subprocess.run(
        [paths.CLI, *options, *command, "--json"],
        env={**os.environ, "STRIPELINE_COORDINATOR": cluster.coordinator.address},
        capture_output=True,
        text=True,
        timeout=60,
    )
    answer = dict(json.loads(done.stdout))
    assert done.returncode == ("error" in answer)
    assert len(done.stderr.splitlines()) == done.returncode, done.stderr
    return answer


def _audit_lines(cluster: Cluster) -> list[str]:
    lines = cluster.coordinator.process.log_file.read_text().splitlines()
    return [line for line in lines if line.startswith("audit ")]
