"""How the helper and the coordinator start and stop."""

import os
import signal
import socket
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from launcher import paths
from launcher.cluster.cluster import Cluster
from launcher.cluster.plain_store import run_repairs
from launcher.cluster.process import children_of, open_descriptors
from launcher.cluster.service import Service
from launcher.cluster.spec import Spec
from launcher.units import KIB, MIB
from launcher.waiting import wait_for
from support.files import content_of
from support.objects import Objects
from support.plain_groups import seeded_group


@pytest.mark.parametrize(
    ("program", "key", "value", "allowed"),
    [
        (paths.HELPER, "scheme", '"fastest"', "chain"),
        (paths.HELPER, "slots", "0", "1"),
        (paths.HELPER, "bandwidth", '"plenty"', "MB"),
        (paths.HELPER, "slotz", "2", "slots"),
        (paths.HELPER, "listen", '"0.0.0.0:9000"', "insecure"),
        (paths.COORDINATOR, "log_level", '"loud"', "debug"),
        (paths.COORDINATOR, "redis_url", '"http://localhost"', "redis://"),
        (paths.COORDINATOR, "listen", '"0.0.0.0:9000"', "insecure"),
    ],
    ids=lambda value: value.name if isinstance(value, Path) else None,
)
def test_a_bad_setting_names_its_file_key_and_allowed_values(
    tmp_path: Path, program: Path, key: str, value: str, allowed: str
) -> None:
    file = tmp_path / "bad.toml"
    file.write_text(f"{key} = {value}\n")
    # With --check, a daemon that wrongly accepted the file would still not start on its defaults.
    command = [program, "--config", file, "--check"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert done.returncode == 1
    assert str(file) in done.stderr
    message = done.stderr.partition(str(file))[2]
    assert key in message
    assert allowed in message


@pytest.mark.slow
def test_quiet_helpers_close_the_connections_of_past_repairs_and_reads(
    start_cluster: Callable[[Spec], Cluster],
) -> None:
    cluster = start_cluster(Spec(datanodes=6, with_hdfs=False))
    objects = Objects(cluster)
    stored = objects.put("o", content_of("o", MIB), "--code=rs-3-2", "--block-size=64KiB")

    def descriptors() -> int:
        return sum(open_descriptors(helper.process.pid) for helper in cluster.helpers)

    before = descriptors()
    stored.files(1).remove()
    wait_for(
        "a degraded read", lambda: objects.start("cat", "o").communicate()[0] == stored.content
    )
    after_reads = descriptors()
    assert objects.repair()["rebuilt"]
    assert before < after_reads < descriptors()
    wait_for("the connections to close", lambda: descriptors() <= before, timeout_seconds=150)


def test_sigterm_stops_both_daemons_and_the_private_redis(
    start_cluster: Callable[[Spec], Cluster],
) -> None:
    cluster = start_cluster(Spec(datanodes=1, with_hdfs=False, private_redis=True))
    (redis_pid,) = children_of(cluster.coordinator.process.pid)

    _assert_stops_cleanly(cluster.helpers[0])
    assert [helper["alive"] for helper in cluster.coordinator.status()["helpers"]] == [False]
    _assert_stops_cleanly(cluster.coordinator)
    assert not Path(f"/proc/{redis_pid}").exists()

    # The helper is known from Redis alone, since it is not there to report.
    cluster.start(cluster.coordinator)
    helpers = wait_for("the stored helper", lambda: cluster.coordinator.status()["helpers"])
    assert [helper["name"] for helper in helpers] == ["helper-0"]


def test_sigterm_in_mid_repair_leaves_no_partial_block(
    start_cluster: Callable[[Spec], Cluster],
) -> None:
    cluster = start_cluster(
        Spec(datanodes=4, with_hdfs=False, helper_settings={"bandwidth": "1MB"})
    )
    *holders, target = cluster.helpers
    group = seeded_group("xor-2-1", 0, 32 * MIB, holders)
    with ThreadPoolExecutor() as pool:
        pool.submit(run_repairs, target, [group.repair_request({0: target})])
        wait_for(
            "the repair to be under way",
            lambda: target.metric("network_bytes_total", direction="received") > 256 * KIB,
        )
        _assert_stops_cleanly(target)
    left = (file for file in target.plain_dir.rglob("*") if ".volumes" not in file.parts)
    assert not any(file.stat().st_size for file in left if file.is_file())


def _assert_stops_cleanly(service: Service) -> None:
    service.process.send(signal.SIGTERM)
    assert service.process.wait(timeout_seconds=20)
    assert service.process.exit_code() == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_another_user_cannot_use_the_local_socket(
    start_cluster: Callable[[Spec], Cluster], monkeypatch: pytest.MonkeyPatch
) -> None:
    (helper,) = start_cluster(Spec(1, with_hdfs=False)).helpers
    monkeypatch.chdir(helper.directory)

    def connect_as_nobody() -> socket.socket:
        local = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        local.settimeout(30)
        os.seteuid(65534)
        try:
            local.connect("helper.sock")
        finally:
            os.seteuid(0)
        return local

    with pytest.raises(PermissionError):
        connect_as_nobody()
    Path("helper.sock").chmod(0o666)
    with connect_as_nobody() as local:
        assert local.recv(1) == b""
    wait_for("the audit line", lambda: helper.has_logged('message="refused user 65534'))
