"""HDFS-17227: with few racks, the NameNode may order a block onto its own corrupt replica."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

import pytest

from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import RS_6_3, BlockGroup, Replica
from launcher.cluster.spec import Spec
from launcher.units import MIB
from launcher.waiting import wait_for
from support.damage import flip_one_bit
from support.files import content_of, write_group
from support.losses import Originals, repairs_held_back

pytestmark = [pytest.mark.hadoop, pytest.mark.slow]

_MOST_GROUPS = 50
_SETTINGS = {
    "dfs.datanode.scan.period.hours": -1,
    "dfs.namenode.reconstruction.pending.timeout-sec": 5,
}


@pytest.mark.parametrize(
    ("with_stripeline", "is_short"),
    [(True, False), (True, True), (False, False)],
    ids=["ours", "ours-short", "stock"],
)
def test_a_corrupt_replica_that_blocks_its_repair_is_kept_until_an_operator_moves_it(
    start_cluster: Callable[[Spec], Cluster],
    hadoop: str,
    tmp_path: Path,
    with_stripeline: bool,
    is_short: bool,
) -> None:
    cluster = start_cluster(
        Spec(10, 4, hadoop, hadoop_settings=_SETTINGS, with_stripeline=with_stripeline)
    )
    group, index = _group_with_its_first_rack_full(cluster), 0
    original = Originals(cluster, {group: [index]})
    files, holder = cluster.block_files(group, index), cluster.datanodes[group.holders[index]]
    logs = [datanode.log_from_now() for datanode in cluster.datanodes]
    if is_short:
        os.truncate(files.data, MIB // 2)
        cluster.restart(holder)
    else:
        flip_one_bit(files)
    spoilt = files.digests()

    assert cluster.hdfs.read(group.path) == content_of(group.path, 6 * MIB)

    block = f"blk_{group.id + index}"
    refusal = (
        f"{holder.transfer_address} has {block} already"
        if with_stripeline and not is_short
        else f"{block}_{group.generation} already exists in state FINALIZED"
    )
    wait_for("repeated refusals", lambda: sum(log.text().count(refusal) for log in logs) >= 3)
    replicas = [each for each in cluster.hdfs.group(group.path).replicas if each.index == index]
    assert replicas == [Replica(index, holder.node, "CORRUPT")]
    assert files.digests() == spoilt

    with repairs_held_back(cluster):  # Orders come far more often here than by default.
        for file in (files.data, files.meta):
            shutil.move(file, tmp_path)
        cluster.restart(holder)
        address = cluster.layout.node_address(holder.node, "ipc")
        cluster.hdfs.tool("dfsadmin", "-triggerBlockReport", address)
    original.await_exact()
    if is_short:
        assert any("target_busy" in log.text() for log in logs)
    elif with_stripeline:
        assert sum(datanode.plugin()["StockTasks"] for datanode in cluster.datanodes) == 0


def _group_with_its_first_rack_full(cluster: Cluster) -> BlockGroup:
    """Racks have 3, 3, 2 and 2 nodes. The NameNode looks first in the rack of the first source."""
    rack = cluster.layout.rack
    for number in range(_MOST_GROUPS):
        group = write_group(cluster, f"/test/{number}", RS_6_3, 6 * MIB)
        if rack(group.holders[0]) == rack(group.holders[1]) in (rack(2), rack(3)):
            return group
    pytest.fail("no group has its first two blocks in a rack of two nodes")
