"""Processes that die or freeze while a repair is under way."""

import signal
from collections.abc import Callable
from dataclasses import dataclass

import pytest

from launcher.cluster.block_files import BlockFiles, finalized_files
from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import RS_3_2
from launcher.cluster.service import Service
from launcher.cluster.stripeline_services import Helper
from launcher.units import KIB, MIB
from launcher.waiting import wait_for
from support.files import write_group
from support.losses import Originals, lose
from support.tally import Tally

pytestmark = pytest.mark.hadoop

# A repair takes four seconds.
_BLOCK_BYTES = 4 * MIB
_BANDWIDTH = "1MB"
_UNDER_WAY_BYTES = 256 * KIB


@dataclass(frozen=True)
class RunningRepair:
    source: Helper
    target: Helper
    result: BlockFiles  # Where the target will put it.
    originals: Originals
    tally: Tally

    def kill(self, service: Service) -> None:
        service.process.kill()
        assert not self.result.exists(), "the repair ended before the fault"

    def freeze(self, service: Service) -> None:
        service.process.send(signal.SIGSTOP)
        assert not self.result.exists(), "the repair ended before the fault"


@pytest.fixture
def repair(cluster: Cluster, restart_helpers: Callable[..., None]) -> RunningRepair:
    restart_helpers(*cluster.helpers, bandwidth=_BANDWIDTH)
    group = write_group(cluster, "/test/file", RS_3_2, RS_3_2.data_units * _BLOCK_BYTES)
    tally = Tally(cluster)
    originals = lose(cluster, {group: [0]})
    survivors = [cluster.helpers[node] for index, node in group.holders.items() if index != 0]
    others = [helper for helper in cluster.helpers if helper not in survivors]
    source = wait_for("a survivor to send", lambda: _first_busy(survivors, "sent"))
    target = wait_for("the target to receive", lambda: _first_busy(others, "received"))
    result = finalized_files(cluster.datanodes[target.node], group, 0)
    return RunningRepair(source, target, result, originals, tally)


def test_a_killed_source_helper_is_routed_around(cluster: Cluster, repair: RunningRepair) -> None:
    repair.kill(repair.source)
    repair.originals.await_exact()
    repair.tally.await_repairs("pipelined", 1)
    assert repair.target.metric("resumed_bytes_total") > 0
    repair.tally.assert_stock_did_nothing()
    assert cluster.stopped() == [repair.source]


def test_stock_takes_over_from_a_killed_target_helper(
    cluster: Cluster, repair: RunningRepair
) -> None:
    repair.kill(repair.target)
    repair.originals.await_exact()
    repair.tally.assert_stock_took_over()
    assert cluster.stopped() == [repair.target]
    cluster.start(repair.target)
    repair.tally.await_repairs("fell_back", 1)


@pytest.mark.parametrize("name", ["coordinator", "redis"])
@pytest.mark.thorough
def test_a_repair_outlives(cluster: Cluster, repair: RunningRepair, name: str) -> None:
    victim = cluster.service(name)
    repair.kill(victim)
    repair.originals.await_exact()
    repair.tally.assert_stock_did_nothing()
    assert cluster.stopped() == [victim]
    cluster.start(victim)
    repair.tally.await_repairs("pipelined", 1)


@pytest.mark.thorough
def test_a_target_helper_thawed_after_stock_took_over_changes_nothing(
    cluster: Cluster, repair: RunningRepair
) -> None:
    repair.freeze(repair.target)
    repair.originals.await_exact()
    repair.tally.assert_stock_took_over()
    modified = [file.stat().st_mtime_ns for file in (repair.result.data, repair.result.meta)]

    repair.target.process.send(signal.SIGCONT)
    wait_for("the plugin to attach again", cluster.datanodes[repair.target.node].is_attached)
    _await_idle(repair.target)

    repair.originals.await_exact()
    assert modified == [f.stat().st_mtime_ns for f in (repair.result.data, repair.result.meta)]
    repair.tally.await_repairs("fell_back", 1)
    assert cluster.stopped() == []


@pytest.mark.thorough
def test_late_frames_from_a_thawed_source_spoil_no_repair(
    cluster: Cluster, repair: RunningRepair
) -> None:
    """HDFS-15240: the frames arrive while the attempt that replaced theirs is running."""
    repair.freeze(repair.source)
    # A spare becomes a source only in a second attempt, so one more helper must have sent.
    others = [helper for helper in cluster.helpers if helper is not repair.source]
    wait_for(
        "the repair to go on without the frozen source",
        lambda: sum(_is_busy(helper, "sent") for helper in others) >= RS_3_2.data_units,
    )
    repair.source.process.send(signal.SIGCONT)

    repair.originals.await_exact()
    _await_idle(repair.source)
    repair.tally.assert_stock_did_nothing()
    assert cluster.stopped() == []


def _is_busy(helper: Helper, direction: str) -> bool:
    return helper.metric("network_bytes_total", direction=direction) > _UNDER_WAY_BYTES


def _first_busy(helpers: list[Helper], direction: str) -> Helper | None:
    return next((helper for helper in helpers if _is_busy(helper, direction)), None)


def _await_idle(helper: Helper) -> None:
    wait_for(f"{helper.name} to drop its part", lambda: helper.metric("slots_in_use") == 0)
