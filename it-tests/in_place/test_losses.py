"""Thinned files while nodes, blocks and masters are lost."""

import shutil
import signal
import zlib
from collections import Counter
from collections.abc import Callable

import pytest

from launcher.cluster.cluster import Cluster
from launcher.cluster.hadoop_services import DataNode
from launcher.cluster.hdfs_client import RS_3_2, RS_6_3
from launcher.cluster.reader import running_reader
from launcher.cluster.spec import Spec
from launcher.errors import LauncherError
from launcher.waiting import wait_for
from support.archival import archiving, running_job
from support.damage import flip_one_bit, zero_with_valid_checksums
from support.tally import helper_total
from support.thinned import BLOCK_BYTES, SubjectFile, await_passes, kill_holders


@pytest.mark.hadoop
def test_two_nodes_die_and_every_block_comes_back_exactly(cluster: Cluster) -> None:
    file = SubjectFile(cluster, "/test/file", 7 * BLOCK_BYTES + 12_345).thin()
    stripes = file.stripes()
    digests = [[file.files_of(block).digests() for block in stripe] for stripe in stripes]
    cluster.guard.process.kill()
    kill_holders(cluster, stripes[0][:2])
    lost = sum(not file.is_served(block) for stripe in stripes for block in stripe)

    file.assert_read_from_parity()
    with pytest.raises(LauncherError, match="BlockMissingException"):
        file.assert_read_by_stock()

    cluster.start(cluster.guard)
    file.await_served()
    file.assert_read_by_stock()
    assert helper_total(cluster, "in_place_blocks_total", work="rebuild") >= lost
    assert [[file.files_of(b).digests() for b in stripe] for stripe in file.stripes()] == digests
    await_passes(cluster, 1)
    assert cluster.guard.metric("lost_blocks") == 0
    assert 0 <= cluster.guard.metric("last_pass_age_seconds") < 60


@pytest.mark.slow
def test_the_guard_ends_a_safe_mode_that_lost_blocks_hold_with_redis_wiped(
    cluster: Cluster,
) -> None:
    # Hadoop's stream learns of ten blocks at a time.
    file = SubjectFile(cluster, "/test/file", 15 * BLOCK_BYTES).thin()
    namenode = cluster.namenode
    wait_for("the second names to go", lambda: len(cluster.hdfs.blocks(file.record)) == 11)
    kill_holders(cluster, file.stripes()[4][1:3])
    for service in (cluster.guard, namenode, cluster.coordinator, cluster.redis):
        service.process.kill()
    shutil.rmtree(cluster.redis.directory / "appendonlydir")
    cluster.start(cluster.redis, cluster.coordinator)
    namenode.expected_datanodes = 5
    namenode.launch({"dfs.namenode.safemode.threshold-pct": 0.999})
    logs = [node.log_from_now() for node in cluster.datanodes if node.process.is_running()]
    wait_for("the reports", lambda: all(DataNode.reported_line in log.text() for log in logs))

    file.assert_read_from_parity()
    assert namenode.is_in_safe_mode()
    cluster.start(cluster.guard)
    wait_for("safe mode to end", lambda: not namenode.is_in_safe_mode())
    assert cluster.guard.metric("work_total", work="rebuilt") >= 2
    file.assert_read_by_stock()


@pytest.mark.slow
def test_a_lost_block_does_not_discredit_the_node_of_the_block_before(cluster: Cluster) -> None:
    """Hadoop's stream gives up on both nodes."""
    file = SubjectFile(cluster, "/test/file", 24 * BLOCK_BYTES).thin()
    wait_for("the second names to go", lambda: len(cluster.hdfs.blocks(file.record)) == 17)
    cluster.guard.process.kill()
    doomed = file.blocks()[1:3]
    kill_holders(cluster, doomed)
    lost = sum(not file.is_served(block) for block in file.blocks())

    with running_reader(cluster, cluster.hdfs.classpath(stock=False)) as reader:
        assert reader.scan(file.path).crc32 == zlib.crc32(file.content)
        assert (reader.count("pipelined"), reader.count("fell_back.no_parity")) == (lost, 0)


@pytest.mark.slow
def test_a_frozen_node_does_not_hold_up_a_read(cluster: Cluster) -> None:
    file = SubjectFile(cluster, "/test/file", 3 * BLOCK_BYTES).thin()
    cluster.guard.process.kill()
    frozen = cluster.datanodes[file.blocks()[1].holders[0]].process
    frozen.send(signal.SIGSTOP)
    try:
        file.assert_read_from_parity()
    finally:
        frozen.kill()


@pytest.mark.slow
def test_a_corrupt_block_is_rebuilt_and_a_wrong_source_is_not_used(cluster: Cluster) -> None:
    file = SubjectFile(cluster, "/test/file", 3 * BLOCK_BYTES).thin()
    (stripe,) = file.stripes()
    digests = [file.files_of(block).digests() for block in stripe]
    cluster.guard.process.kill()
    flip_one_bit(file.files_of(stripe[0]))
    file.assert_read_from_parity()
    zero_with_valid_checksums(file.files_of(stripe[1]))

    def is_exact() -> bool:
        (now,) = file.stripes()
        return file.is_spread() and [file.files_of(b).digests() for b in now] == digests

    # A rebuild reads only k blocks, and the wrong one must be among them.
    bystander = cluster.helpers[stripe[4].holders[0]]
    bystander.process.kill()
    cluster.start(cluster.guard)
    wait_for("the wrong source to be named", lambda: cluster.guard.has_logged("has other bytes"))
    cluster.start(bystander)
    wait_for("both blocks to be rebuilt", is_exact, poll_seconds=0.5)
    file.assert_read_by_stock()


@pytest.mark.slow
@pytest.mark.parametrize("step", ["thinned", "record_released", "survivor_returned", "settled"])
def test_a_crash_after_thinning_leaves_every_stripe_protected(cluster: Cluster, step: str) -> None:
    file = SubjectFile(cluster, "/test/file", 12 * BLOCK_BYTES)
    faults = f"pause:thinning_checked,crash:{step}"
    with archiving(cluster, RS_3_2, file.path, "--in-place", faults=faults) as job:
        job.await_fault("pause:thinning_checked")
        cluster.guard.process.kill()
        job.process.stdin.close()
        job.await_fault(f"crash:{step}")
    file.await_replicas(1)
    busiest = Counter(block.holders[0] for block in file.blocks()).most_common(2)
    kill_holders(cluster, [b for b in file.blocks() if b.holders[0] in dict(busiest)])

    cluster.start(cluster.guard)
    file.await_served()
    file.assert_read_by_stock()


@pytest.mark.slow
def test_more_losses_than_parity_are_reported_and_mend_when_a_node_returns(
    cluster: Cluster,
) -> None:
    file = SubjectFile(cluster, "/test/file", 3 * BLOCK_BYTES).thin()
    wait_for("the second names to go", lambda: len(cluster.hdfs.blocks(file.record)) == 3)
    await_passes(cluster, 1)
    (stripe,) = file.stripes()
    (manifest,) = cluster.hdfs.blocks(f"{file.record}/manifest")
    holders = {replica.node for replica in manifest.replicas}
    doomed = sorted(stripe, key=lambda block: block.holders[0] in holders)[:3]
    kill_holders(cluster, doomed)
    wait_for("the loss to be found", lambda: cluster.guard.metric("unrecoverable_stripes") == 1)
    with running_job(cluster, "guard", "--passes=1") as job:
        assert job.finish(1)["lost_blocks"] == 3

    node = doomed[0].holders[0]
    cluster.start(cluster.datanodes[node], cluster.helpers[node])
    file.await_served()
    file.assert_read_by_stock()


@pytest.mark.slow
def test_three_of_ten_nodes_die_under_rs_6_3(
    start_cluster: Callable[[Spec], Cluster], hadoop: str
) -> None:
    """Seven nodes are left for nine blocks, until the others return."""
    cluster = start_cluster(Spec(hadoop=hadoop, with_guard=True))
    file = SubjectFile(cluster, "/file", 12 * BLOCK_BYTES, RS_6_3).thin()
    assert file.is_spread()
    kill_holders(cluster, file.blocks()[:3])
    file.assert_read_from_parity()
    file.await_served()
    file.assert_read_by_stock()
    cluster.start(*cluster.stopped())
    file.await_spread()
