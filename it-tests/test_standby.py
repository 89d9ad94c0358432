"""A standby coordinator on the same Redis."""

import signal
import socket
import socketserver
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

from launcher.cluster.cluster import Cluster
from launcher.cluster.plain_store import run_repairs
from launcher.cluster.spec import Spec
from launcher.cluster.stripeline_services import Coordinator
from launcher.errors import LauncherError
from launcher.shell import capture
from launcher.units import MIB
from launcher.waiting import wait_for
from support.browser import fetch_page
from support.commands import ask
from support.plain_groups import assert_exact, linked_copy, seeded_group
from support.tally import helper_total

_PROMISED_SECONDS = 10


@pytest.fixture
def cluster(start_cluster: Callable[[Spec], Cluster]) -> Cluster:
    return start_cluster(Spec(6, with_hdfs=False, with_standby_coordinator=True))


@pytest.mark.parametrize(
    "number",
    [
        signal.SIGSTOP,
        pytest.param(signal.SIGKILL, marks=pytest.mark.slow),
        pytest.param(signal.SIGTERM, marks=pytest.mark.slow),
    ],
    ids=lambda number: number.name,
)
def test_the_standby_takes_over_and_no_repair_fails(
    cluster: Cluster, record: Callable[[str], None], number: signal.Signals
) -> None:
    first, standby = cluster.coordinator, cluster.standby_coordinator
    assert "stands by" in fetch_page(standby.page_address)[1]
    with pytest.raises(LauncherError, match="name all of them"):
        standby.cli("--coordinator", standby.address, "status")
    ask(cluster, "cap", "--rack-bandwidth=1GB")

    with _repairing(cluster) as repaired:
        wait_for("the first repairs", lambda: len(repaired) > 2)
        first.process.send(number)
        started = time.monotonic()
        _await_serving(cluster, standby)
        seconds = time.monotonic() - started
        wait_for(
            "it to plan",
            lambda: standby.metric("requests_total", method="PlanRepair", outcome="ok"),
        )

    record(f"{seconds:.1f} s, over {len(repaired)} repairs")
    assert seconds < _PROMISED_SECONDS
    assert helper_total(cluster, "plans_total", planner="helper") > 0
    wait_for("the count", lambda: ask(cluster, "status")["repairs"]["pipelined"] == len(repaired))
    assert ask(cluster, "status")["rack_bandwidth"] == 10**9

    # The first comes back, and must not take the lease or write to Redis.
    term = _redis(cluster, "GET", "stripeline:term")
    first.process.send(signal.SIGCONT)
    if number != signal.SIGSTOP:
        cluster.start(first)
    wait_for(
        "it to stand by",
        lambda: first.metric("active") == 0 and first.metric("redis_connected") == 1,
    )
    assert _redis(cluster, "GET", "stripeline:term") == term
    assert standby.address in ask(cluster, "status")["coordinator"]

    standby.process.kill()
    _await_serving(cluster, first)
    assert ask(cluster, "status")["repairs"]["pipelined"] == len(repaired)


@pytest.mark.slow
def test_one_that_is_cut_off_from_redis_is_deposed_by_its_helpers(cluster: Cluster) -> None:
    first, standby = cluster.coordinator, cluster.standby_coordinator
    with _relay_to(cluster.layout.master_address("redis")) as (address, cut):
        standby.process.kill()
        cluster.restart(first, settings={"redis_url": f"redis://{address}"})
        cluster.start(standby)
        with _repairing(cluster):
            cut.set()
            _await_serving(cluster, standby)
        assert first.metric("redis_connected") == 0
        wait_for("it to step down", lambda: first.metric("active") == 0)
        assert standby.address in ask(cluster, "status")["coordinator"]


@pytest.mark.slow
def test_a_change_passes_over_one_that_has_no_lease(cluster: Cluster) -> None:
    first, standby = cluster.coordinator, cluster.standby_coordinator
    assert ask(cluster, "doctor", "--no-hdfs")["ok"]
    first.process.kill()
    _await_serving(cluster, standby)
    assert first.address in str(ask(cluster, "doctor", "--no-hdfs", status=1))
    first.launch({"redis_url": "redis://127.0.0.1:1"})
    wait_for("it to serve alone", lambda: first.has_logged(first.ready_line))

    ask(cluster, "cap", "--rack-bandwidth=1GB")

    assert standby.metric("requests_total", method="ChangeControls") == 1
    assert first.metric("requests_total", method="ChangeControls") == 0
    assert "2 coordinators are active" in str(ask(cluster, "doctor", "--no-hdfs", status=1))


@pytest.mark.slow
def test_without_redis_the_active_one_goes_on_and_keeps_its_place(cluster: Cluster) -> None:
    first, standby = cluster.coordinator, cluster.standby_coordinator
    with _repairing(cluster):
        cluster.redis.process.kill()
        time.sleep(6)  # Longer than the lease.
        assert (first.metric("active"), standby.metric("active")) == (1, 0)
        assert not ask(cluster, "status")["redis_connected"]
        cluster.start(cluster.redis)
        _redis(cluster, "FLUSHALL")
        time.sleep(3)
    assert (first.metric("active"), standby.metric("active")) == (1, 0)
    assert helper_total(cluster, "plans_total", planner="helper") == 0


def _await_serving(cluster: Cluster, coordinator: Coordinator) -> None:
    wait_for(
        f"every helper to reach {coordinator.name}",
        lambda: coordinator.metric("helpers", state="alive") == len(cluster.helpers),
    )


def _redis(cluster: Cluster, *command: str) -> str:
    return capture(
        ["redis-cli", "-u", f"redis://{cluster.layout.master_address('redis')}", *command]
    )


@contextmanager
def _repairing(cluster: Cluster) -> Iterator[list[int]]:
    """One repair after another, each of which must be exact."""
    *holders, target = cluster.helpers
    original = seeded_group("rs-3-2", 0, MIB, holders)
    repaired: list[int] = []
    done = threading.Event()

    def repair() -> None:
        while not done.wait(0.05):
            group = linked_copy(original, len(repaired) + 1, holders)
            (answer,) = run_repairs(target, [group.repair_request({0: target})])
            assert answer.is_rebuilt, answer
            assert_exact(group, 0, target)
            repaired.append(group.id)

    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(repair)
        try:
            yield repaired
        finally:
            done.set()
        work.result()


@contextmanager
def _relay_to(address: str) -> Iterator[tuple[str, threading.Event]]:
    """A way to `address` that passes nothing on once the event is set."""
    host, _, port = address.partition(":")
    cut = threading.Event()

    def pump(source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while (piece := source.recv(65536)) and not cut.is_set():
                sink.sendall(piece)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with socket.create_connection((host, int(port))) as far:
                threading.Thread(target=pump, args=(far, self.request), daemon=True).start()
                pump(self.request, far)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}", cut
        finally:
            server.shutdown()
