"""The coordinator gets into a Redis that has a password and TLS."""

import socket
from collections.abc import Callable
from pathlib import Path

from launcher.cluster.cluster import Cluster
from launcher.cluster.spec import Spec
from launcher.waiting import wait_for
from support.certificates import HOST, issue


def test_redis_with_a_user_a_password_and_tls(
    start_cluster: Callable[[Spec], Cluster], tmp_path: Path
) -> None:
    cluster = start_cluster(Spec(datanodes=1, with_hdfs=False))
    coordinator = cluster.coordinator
    certs = issue(tmp_path / "certs")
    address = cluster.layout.master_address("redis")
    redis = {
        "port": 0,
        "tls-port": address.partition(":")[2],
        "tls-ca-cert-file": f"{certs}/ca.pem",
        "tls-cert-file": f"{certs}/{HOST}.pem",
        "tls-key-file": f"{certs}/{HOST}.key",
        "requirepass": "another",
        "user": "stripeline on >s3cret ~stripeline:* +@read +@write +@transaction +select",
    }
    cluster.restart(cluster.redis, settings=redis)
    password = tmp_path / "password"
    password.write_text("wr0ng")
    access = {
        "redis_url": f"rediss://{address}",
        "redis_user": "stripeline",
        "redis_password_file": str(password),
        "redis_tls_ca": f"{certs}/ca.pem",
        "redis_tls_certificate": f"{certs}/ana.pem",
        "redis_tls_key": f"{certs}/ana.key",
    }
    other_ca = {"redis_tls_ca": f"{issue(tmp_path / 'other')}/ca.pem"}
    for changes, cause in ((other_ca, "not from a trusted CA"), ({}, "refused the password")):
        cluster.restart(coordinator, settings={**access, **changes})
        wait_for("the log to give the cause", lambda cause=cause: coordinator.has_logged(cause))
        assert not coordinator.status()["redis_connected"]

    password.write_bytes(b"\xef\xbb\xbfs3cret\r\n\r\n")
    wait_for("the new password", lambda: coordinator.status()["redis_connected"])
    cluster.helpers[0].process.kill()
    cluster.restart(coordinator, settings=access)
    assert [helper["name"] for helper in coordinator.status()["helpers"]] == ["helper-0"]
    log = coordinator.process.log_file.read_text()
    assert "s3cret" not in log
    assert "wr0ng" not in log


def test_a_full_redis_is_not_blamed_on_the_password(
    start_cluster: Callable[[Spec], Cluster],
) -> None:
    cluster = start_cluster(Spec(datanodes=1, with_hdfs=False))
    coordinator = cluster.coordinator
    coordinator.process.kill()
    cluster.restart(cluster.redis, settings={"maxclients": 1, "requirepass": "s3cret"})
    host, _, port = cluster.layout.master_address("redis").partition(":")
    with socket.create_connection((host, int(port))):
        cluster.start(coordinator, env={"STRIPELINE_REDIS_PASSWORD": "s3cret"})
        wait_for("the log to give the cause", lambda: coordinator.has_logged("maxclients"))
    wait_for("a free connection", lambda: coordinator.status()["redis_connected"])
