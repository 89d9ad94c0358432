"""The guard, while users and the Balancer change thinned files."""

import shutil
import subprocess

import pytest

from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import BlockGroup
from launcher.errors import LauncherError
from launcher.waiting import wait_for
from support.archival import archiving, running_job
from support.thinned import BLOCK_BYTES, SubjectFile, await_passes, kill_holders

pytestmark = pytest.mark.slow


def _await_rebuilt(file: SubjectFile, path: str, lost: BlockGroup) -> None:
    """fsck goes into no snapshot, so this looks at the disks."""
    cluster = file.cluster
    nodes = [node for node in cluster.datanodes if node.process.is_running()]
    name = f"finalized/*/*/blk_{lost.id}"
    wait_for(
        f"a block of {path} to be rebuilt",
        lambda: any(list(node.data_dir.glob(f"current/*/current/{name}")) for node in nodes),
    )
    wait_for("no loss", lambda: cluster.guard.metric("lost_blocks") == 0)
    await_passes(cluster, 2)
    file.path = path
    file.assert_read_by_stock()


def test_it_separates_blocks_that_the_balancer_has_put_together(cluster: Cluster) -> None:
    file = SubjectFile(cluster, "/test/file", 24 * BLOCK_BYTES).thin()
    cluster.guard.process.kill()
    # Nodes that claim to be small look full, and the Balancer empties them into the rest.
    small = cluster.datanodes[:3]
    for node in small:
        reserved = shutil.disk_usage(node.data_dir).total - 20 * BLOCK_BYTES
        cluster.restart(node, {"dfs.datanode.du.reserved": reserved})
    try:
        # Its status says nothing: Hadoop 3.4.2's Balancer fails as it begins a second round.
        command = cluster.hdfs.tool_command("balancer", "-threshold", "1", "-idleiterations", "1")
        report = subprocess.run(command, check=False, capture_output=True, text=True)
    finally:
        for node in small:
            node.process.kill()
        cluster.start(*small)
    file.await_replicas(1)
    assert not file.is_spread(), report

    cluster.start(cluster.guard)
    file.await_spread()
    assert cluster.guard.metric("work_total", work="moved") > 0
    assert cluster.hdfs.read(file.path) == file.content


def test_it_follows_a_rename_into_the_trash(cluster: Cluster) -> None:
    file = SubjectFile(cluster, "/test/old/file", 3 * BLOCK_BYTES).thin()
    cluster.hdfs.change("/test/old", "RENAME", destination="/test/.Trash")
    cluster.hdfs.write(file.path, b"another file")
    file.path = "/test/.Trash/file"
    await_passes(cluster, 2)
    kill_holders(cluster, file.blocks()[:2])
    file.assert_read_from_parity()
    file.await_served()
    file.assert_read_by_stock()
    cluster.hdfs.delete(file.path)
    file.await_collected()


def test_an_append_brings_back_the_replicas_and_old_parity_is_not_used(cluster: Cluster) -> None:
    file = SubjectFile(cluster, "/test/file", 3 * BLOCK_BYTES - 100).thin()
    cluster.guard.process.kill()
    cluster.hdfs.append(file.path, b"more")
    file.content += b"more"
    first, _, last = file.blocks()
    kill_holders(cluster, [first])
    file.assert_read_from_parity()
    kill_holders(cluster, [last])
    with pytest.raises(LauncherError, match="written after the file was archived"):
        file.assert_read_from_parity()

    cluster.start(cluster.datanodes[last.holders[0]], cluster.helpers[last.holders[0]])
    cluster.start(cluster.guard)
    file.await_collected()
    assert file.replication() == 3
    assert all(len(block.replicas) >= 3 for block in file.blocks())
    file.assert_read_by_stock()


def test_a_truncation_or_a_missing_manifest_brings_back_the_replicas(cluster: Cluster) -> None:
    cut, bare = (SubjectFile(cluster, f"/test/{n}", 4 * BLOCK_BYTES).thin() for n in "ab")
    cluster.hdfs.change(cut.path, "TRUNCATE", newlength=str(2 * BLOCK_BYTES))
    cluster.hdfs.delete(f"{bare.record}/manifest")
    for file in (cut, bare):
        file.await_collected()
        assert all(len(block.replicas) == 3 for block in file.blocks())
    assert cluster.hdfs.read(cut.path) == cut.content[: 2 * BLOCK_BYTES]


@pytest.mark.parametrize("change", ["delete", "expunge", "truncate", "restore"])
def test_parity_stays_and_serves_while_a_snapshot_needs_it(cluster: Cluster, change: str) -> None:
    hdfs = cluster.hdfs
    file = SubjectFile(cluster, "/test/folder/file", 6 * BLOCK_BYTES).thin()
    lost = file.blocks()[4]
    hdfs.change("/test", "ALLOWSNAPSHOT")
    hdfs.change("/test", "CREATESNAPSHOT", snapshotname="kept")
    try:
        if change == "delete":
            hdfs.delete("/test/folder")
            hdfs.write(file.path, b"another file")
        elif change == "expunge":
            hdfs.change("/test/folder", "RENAME", destination="/trash")
            hdfs.delete("/trash")
        elif change == "truncate":
            hdfs.change(file.path, "TRUNCATE", newlength=str(BLOCK_BYTES))
            file.await_replicas(3)
        else:
            hdfs.change(file.path, "SETREPLICATION", replication="3")
            file.await_replicas(3)
            # Outside the directory, a job cannot see that the snapshot has the file.
            hdfs.change(file.path, "RENAME", destination="/moved")
            with archiving(cluster, file.policy, "/moved", "--in-place") as job:
                assert [entry["code"] for entry in job.finish()["skipped"]] == ["busy"]
            hdfs.change("/moved", "RENAME", destination=file.path)
        await_passes(cluster, 3)
        assert file.has_record()
        assert cluster.guard.metric("failures") == 0
        kill_holders(cluster, [lost])
        _await_rebuilt(file, "/test/.snapshot/kept/folder/file", lost)
    finally:
        hdfs.change("/test", "DELETESNAPSHOT", snapshotname="kept")
    file.await_collected()


def test_it_does_what_a_quota_and_a_missing_kind_of_storage_allow(cluster: Cluster) -> None:
    hdfs = cluster.hdfs
    file = SubjectFile(cluster, "/test/file", 6 * BLOCK_BYTES).thin()
    hdfs.change("/test", "SETSTORAGEPOLICY", storagepolicy="ALL_SSD")
    kill_holders(cluster, file.blocks()[:1])
    file.await_served()

    hdfs.change("/test", "SETSTORAGEPOLICY", storagepolicy="HOT")
    hdfs.change("/test", "SETQUOTA", storagespacequota=str(7 * BLOCK_BYTES))
    hdfs.change(file.path, "TRUNCATE", newlength=str(5 * BLOCK_BYTES))
    wait_for("the report", lambda: cluster.guard.metric("unprotected_files") == 1)
    hdfs.change("/test", "SETQUOTA", storagespacequota=str(11 * BLOCK_BYTES))
    file.await_collected()
    assert file.replication() == 2


def test_a_second_guard_stands_by_until_the_first_dies(cluster: Cluster) -> None:
    file = SubjectFile(cluster, "/test/file", 3 * BLOCK_BYTES).thin()
    with running_job(cluster, "guard", "--interval=1s", "--metrics-listen=off") as second:
        lines = iter(second.process.stderr.readline, "")
        assert any("stands by" in line for line in lines)
        cluster.guard.process.kill()
        kill_holders(cluster, file.blocks()[:1])
        assert any("takes over" in line for line in lines)
        file.await_served()
