"""Volumes that hang, fail or rot."""

import json
import re
from collections.abc import Callable

import pytest

from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import RS_6_3, BlockGroup
from launcher.units import MIB
from launcher.waiting import wait_for
from support.damage import flip_one_bit
from support.files import write_group
from support.losses import Originals, lose
from support.tally import Tally, helper_total

pytestmark = pytest.mark.hadoop

_REBUILT_LINE = re.compile(
    r"Stripeline rebuilt .* indices \[0\] .* sources (\[[^]]*\]).* attempts (\d+)"
)


@pytest.fixture
def group_and_source(cluster: Cluster) -> tuple[BlockGroup, int]:
    """A group, and an index that the next repair of block 0 will begin with as a source.

    The coordinator prefers the survivors that have rested longest: those that a first repair
    left out.
    """
    group = write_group(cluster, "/test/file", RS_6_3, 6 * MIB)
    sources, _ = _rebuild_block_0(cluster, group)
    return cluster.hdfs.group(group.path), min(set(group.holders) - {0, *sources})


@pytest.mark.parametrize("fault", ["hang_read", "fail_read"])
@pytest.mark.thorough
def test_a_bad_source_volume_is_routed_around(
    cluster: Cluster,
    group_and_source: tuple[BlockGroup, int],
    restart_helpers: Callable[..., None],
    fault: str,
) -> None:
    group, index = group_and_source
    source = cluster.helpers[group.holders[index]]
    restart_helpers(source, faults=f"{fault}:100")
    tally = Tally(cluster)

    _assert_routed_around(cluster, group, index)

    assert source.metric("faults_fired_total", fault=fault) >= 1
    tally.assert_stock_did_nothing()
    assert cluster.stopped() == []


def test_a_corrupt_source_is_routed_around_reported_and_replaced(
    cluster: Cluster, group_and_source: tuple[BlockGroup, int]
) -> None:
    group, index = group_and_source
    corrupted = Originals(cluster, {group: [index]})
    flip_one_bit(cluster.block_files(group, index))
    namenode_log = cluster.namenode.log_from_now()
    tally = Tally(cluster)

    _assert_routed_around(cluster, group, index)

    report = f"reportBadBlocks for block: {group.pool}:blk_{group.id + index}_"
    wait_for("the report of the corrupt block", lambda: report in namenode_log.text())
    bad_holder = group.holders[index]
    wait_for(
        "another node to hold that block",
        lambda: cluster.hdfs.group(group.path).holders.get(index, bad_holder) != bad_holder,
    )
    corrupted.await_exact()
    tally.assert_stock_did_nothing()


@pytest.mark.thorough
def test_a_target_that_cannot_write_leaves_the_block_to_stock(
    cluster: Cluster, restart_helpers: Callable[..., None]
) -> None:
    group = write_group(cluster, "/test/file", RS_6_3, 6 * MIB)
    restart_helpers(*cluster.helpers, faults="fail_write:100")
    tally = Tally(cluster)

    lose(cluster, {group: [0]}).await_exact()

    assert helper_total(cluster, "faults_fired_total", fault="fail_write") >= 1
    tally.assert_stock_took_over()
    tally.await_repairs("fell_back", 1)
    assert cluster.stopped() == []


def _assert_routed_around(cluster: Cluster, group: BlockGroup, index: int) -> None:
    sources, attempts = _rebuild_block_0(cluster, group)
    assert attempts > 1, "the bad block was never a source"
    assert index not in sources


def _rebuild_block_0(cluster: Cluster, group: BlockGroup) -> tuple[list[int], int]:
    """Returns the sources and the number of attempts that the plugin logged."""
    logs = [datanode.log_from_now() for datanode in cluster.datanodes]
    lose(cluster, {group: [0]}).await_exact()
    line = wait_for("the log line", lambda: _REBUILT_LINE.search("".join(x.text() for x in logs)))
    return json.loads(line[1]), int(line[2])
