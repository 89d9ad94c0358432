"""Wrong bytes that carry valid checksums are never installed."""

from collections.abc import Callable

import pytest

from launcher.cluster.block_files import finalized_files
from launcher.cluster.cluster import Cluster
from launcher.cluster.hadoop_services import DataNode
from launcher.cluster.hdfs_client import RS_6_3, BlockGroup
from launcher.units import MIB
from launcher.waiting import wait_for
from support.damage import zero_with_valid_checksums
from support.files import content_of, write_group
from support.losses import lose
from support.tally import Tally, helper_total

pytestmark = pytest.mark.hadoop


@pytest.mark.parametrize("fault", ["flip_bit", "swap_slices"])
def test_a_spoiled_partial_sum_is_caught_and_the_retry_is_exact(
    cluster: Cluster, restart_helpers: Callable[..., None], fault: str
) -> None:
    """HDFS-15759. With three blocks lost, every survivor is a source."""
    group = write_group(cluster, "/test/file", RS_6_3, 6 * MIB)
    source = cluster.helpers[group.holders[3]]
    restart_helpers(source, faults=fault)
    mismatches = helper_total(cluster, "result_mismatches_total")
    tally = Tally(cluster)

    lose(cluster, {group: [0, 1, 8]}).await_exact()

    assert source.metric("faults_fired_total", fault=fault) == 1
    assert helper_total(cluster, "result_mismatches_total") > mismatches
    tally.await_repairs("pipelined", 3)
    tally.assert_stock_did_nothing()


def test_a_zeroed_parity_is_named_and_routed_around(cluster: Cluster) -> None:
    """HDFS-14768. Stock would take block 6 as a source and install a wrong block 0."""
    group = write_group(cluster, "/test/file", RS_6_3, 6 * MIB)
    zero_with_valid_checksums(cluster.block_files(group, 6))
    tally = Tally(cluster)

    lose(cluster, {group: [0]}).await_exact()

    held = _await_held(cluster, group)
    assert held["wrong"] == [6]
    assert 6 not in held["trusted"]
    tally.await_repairs("pipelined", 1)
    tally.assert_stock_did_nothing()

    cluster.coordinator.cli("release", group.name)
    assert cluster.coordinator.status()["held"] == []
    wait_for("the helpers to forget the group", lambda: helper_total(cluster, "held_groups") == 0)


@pytest.mark.thorough
def test_one_cell_with_two_zeroed_parities_is_withheld_until_an_operator_decides(
    cluster: Cluster,
) -> None:
    """The two zeroed blocks agree with each other, and outnumber the one that is right."""
    group = write_group(cluster, "/test/file", RS_6_3, MIB)
    for index in (6, 7):
        zero_with_valid_checksums(cluster.block_files(group, index))
    tally = Tally(cluster)

    originals = lose(cluster, {group: [0]})
    assert _await_held(cluster, group)["trusted"] == []
    tally.await_repairs("failed", 1)
    _assert_no_block(cluster, group, 0)

    # Even with no helper, the plugins keep the group from stock.
    wait_for(
        "every plugin to know of the group",
        lambda: all(datanode.plugin()["HeldGroups"] == 1 for datanode in cluster.datanodes),
    )
    for helper in cluster.helpers:
        helper.process.kill()
    _reissue_tasks(cluster)
    _assert_no_block(cluster, group, 0)
    tally.assert_stock_did_nothing()

    cluster.start(*cluster.helpers)
    cluster.coordinator.cli("trust", group.name, "8")
    _reissue_tasks(cluster)
    originals.await_exact()
    tally.assert_stock_did_nothing()
    assert cluster.hdfs.read(group.path) == content_of(group.path, MIB)


@pytest.mark.thorough
def test_a_file_of_zeros_raises_no_alarm(cluster: Cluster) -> None:
    sizes = {"/test/cell": MIB, "/test/stripe": 6 * MIB}
    groups = [write_group(cluster, path, RS_6_3, bytes(size)) for path, size in sizes.items()]
    tally = Tally(cluster)

    lose(cluster, {group: [0] for group in groups}).await_exact()

    tally.await_repairs("pipelined", len(groups))
    assert (tally.repairs("failed"), tally.repairs("no_spare")) == (0, 0)
    assert cluster.coordinator.status()["held"] == []
    tally.assert_stock_did_nothing()


def _await_held(cluster: Cluster, group: BlockGroup) -> dict:
    def record() -> dict | None:
        held = cluster.coordinator.status()["held"]
        return next((entry for entry in held if entry["name"] == group.name), None)

    return wait_for("the group to be held", record)


def _reissue_tasks(cluster: Cluster) -> None:
    """Returns when a DataNode has had the task again, and is done with it.

    A NameNode repeats a task after five minutes, or as soon as it has restarted.
    """
    logs = [datanode.log_from_now() for datanode in cluster.datanodes]
    cluster.restart(cluster.namenode)
    wait_for(
        "the plugin's word on the task",
        lambda: any("Stripeline" in log.text().partition(DataNode.command_line)[2] for log in logs),
    )
    wait_for(
        "the task to end",
        lambda: not any(datanode.plugin()["UnfinishedTasks"] for datanode in cluster.datanodes),
    )


def _assert_no_block(cluster: Cluster, group: BlockGroup, index: int) -> None:
    assert not any(finalized_files(node, group, index).data.exists() for node in cluster.datanodes)
