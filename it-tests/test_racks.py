"""Real HDFS on three racks, with the NameNode's default throttles."""

import json
import random
import re
from collections.abc import Callable, Iterator

import pytest

from launcher.cluster.cluster import Cluster, running_cluster
from launcher.cluster.hdfs_client import BUILT_IN_POLICIES, RS_3_2, RS_6_3, BlockGroup, Policy
from launcher.cluster.spec import Spec
from launcher.units import KIB, MIB
from launcher.waiting import wait_for
from support.crossings import Traffic, fewest_crossings
from support.files import content_of, write_group
from support.losses import CONTROLLED_LOSSES, Originals, lose, repairs_held_back
from support.tally import Tally
from support.watcher import watching

pytestmark = pytest.mark.hadoop

_DATANODES = 12
_RS_10_4 = BUILT_IN_POLICIES[-1]
_DEFAULT_THROTTLES = {
    "dfs.namenode.replication.max-streams": 2,
    "dfs.namenode.replication.max-streams-hard-limit": 4,
    "dfs.namenode.replication.work.multiplier.per.iteration": 2,
}


@pytest.fixture(scope="module")
def three_racks(tmp_path_factory: pytest.TempPathFactory, hadoop: str) -> Iterator[Cluster]:
    settings = {**CONTROLLED_LOSSES, **_DEFAULT_THROTTLES}
    spec = Spec(datanodes=_DATANODES, racks=3, hadoop=hadoop, hadoop_settings=settings)
    with running_cluster(tmp_path_factory.mktemp("racks"), spec) as cluster:
        yield cluster


@pytest.fixture
def cluster(three_racks: Cluster) -> Iterator[Cluster]:
    three_racks.start(*three_racks.stopped())
    yield three_racks
    three_racks.hdfs.delete("/test")


@pytest.mark.thorough
def test_status_has_hadoops_racks_before_any_repair(cluster: Cluster) -> None:
    racks = {helper["name"]: helper["rack"] for helper in cluster.coordinator.status()["helpers"]}
    assert racks == {f"helper-{node}": f"/rack-{node % 3}" for node in range(_DATANODES)}
    for helper in cluster.helpers:
        assert not re.search(r"^rack\b", (helper.directory / "settings.toml").read_text(), re.M)


@pytest.mark.parametrize(("policy", "lost"), [(RS_6_3, 1), (RS_6_3, 7), (RS_3_2, 0)])
@pytest.mark.slow
def test_a_repair_moves_the_fewest_blocks_between_racks(
    cluster: Cluster, policy: Policy, lost: int, record: Callable[[str], None]
) -> None:
    block_bytes = 2 * MIB
    group = write_group(cluster, "/test/file", policy, policy.data_units * block_bytes)
    tally = Tally(cluster)
    cluster.await_survey()
    traffic = Traffic(cluster)

    lose(cluster, {group: [lost]}).await_exact()

    tally.await_repairs("pipelined", 1)
    crossed = traffic.blocks_across_racks(block_bytes)
    rack = cluster.layout.rack
    survivors = [rack(node) for index, node in group.holders.items() if index != lost]
    target = rack(cluster.hdfs.group(group.path).holders[lost])
    fewest = fewest_crossings(survivors, policy.data_units, target)
    record(f"{crossed:.2f} blocks crossed racks, and {fewest} must")
    assert crossed == pytest.approx(fewest, abs=0.1)
    tally.assert_stock_did_nothing()


@pytest.mark.thorough
def test_watch_says_why_there_is_no_count(start_cluster: Callable[[Spec], Cluster]) -> None:
    cluster = start_cluster(Spec(datanodes=1, with_hdfs=False))
    with watching(cluster, json=True) as script, watching(cluster, terminal=True) as terminal:
        exit_status, out = script.await_end()
        assert exit_status == 1
        assert "no live helper has a DataNode" in json.loads(out)["error"]
        terminal.await_shown("No count: no live helper has a DataNode")
        terminal.interrupt()
        assert terminal.await_end() == (0, b"")


@pytest.mark.slow
def test_watch_follows_the_namenodes_count(cluster: Cluster) -> None:
    group = write_group(cluster, "/test/file", RS_3_2, 3 * MIB)
    for helper in cluster.helpers:
        helper.process.kill()
    cluster.start(*cluster.helpers, settings={"bandwidth": "100kB"})

    with watching(cluster) as pipe, watching(cluster, terminal=True) as terminal:
        pipe.await_shown("No block needs repair")
        # This group needs more nodes than there are, so it waits until it is deleted.
        cluster.hdfs.make_directory("/test/wide", _RS_10_4)
        cluster.hdfs.write("/test/wide/file", bytes(10 * MIB))
        pipe.await_shown(r"0 of 1 blocks repaired \(0%\), no rate yet")
        with watching(cluster, json=True) as script:
            lose(cluster, {group: [0]}).await_exact()
            progress = r"1 of 2 blocks repaired \(50%\), [\d.]+ blocks/s, \d+ \w+ left"
            for watcher in (pipe, terminal, script):
                watcher.await_shown(progress)
            cluster.hdfs.delete("/test/wide")
            exit_status, out = script.await_end()
        recovery = json.loads(out)["recovery"]
        assert (exit_status, recovery["needed"], recovery["peak"]) == (0, 0, 2)

        cluster.coordinator.process.kill()
        for watcher in (pipe, terminal):
            watcher.await_shown("No new count .*cannot reach a coordinator")
            watcher.interrupt()
            assert watcher.await_end() == (0, b"")
            assert watcher.shown().endswith("\n")
        assert re.fullmatch(r"(\d\d:\d\d:\d\d [ -~]+\n)+", pipe.shown())
        assert "no rate yet\r\x1b[K" in terminal.shown()
    for helper in cluster.helpers:
        helper.process.kill()


@pytest.mark.slow
def test_a_whole_rack_of_mostly_small_blocks_is_lost_and_regained(
    cluster: Cluster, record: Callable[[str], None]
) -> None:
    rng = random.Random(3)
    # Short RS-6-3 groups would not do: once the NameNode has tried to spread one over more racks,
    # it orders nothing else for it until its pending timeout.
    lengths = {
        RS_3_2: [1, 3 * MIB - 1, *(rng.randrange(1, 64 * KIB) for _ in range(36))],
        RS_6_3: [4 * MIB + 1, 7 * MIB],
    }
    sizes = {}
    for policy, of_policy in lengths.items():
        for number, size in enumerate(of_policy):
            path = f"/test/{policy.name}/{number}"
            write_group(cluster, path, policy, size)
            sizes[path] = size
    tally = Tally(cluster)
    groups = _await_settled(cluster)
    digests = {(g.name, i): cluster.block_files(g, i).digests() for g in groups for i in g.holders}
    rack = range(0, _DATANODES, 3)
    left = _DATANODES - len(rack)
    # The nodes that are left cannot hold every block of a full group.
    narrow = [group for group in groups if len(group.holders) <= left]
    lost = Originals(cluster, {g: [i for i, n in g.holders.items() if n in rack] for g in narrow})

    with watching(cluster) as watcher:
        with repairs_held_back(cluster):
            log = cluster.namenode.log_from_now()
            for node in rack:
                cluster.datanodes[node].process.kill()
                cluster.helpers[node].process.kill()
            # A node counts as dead some seconds before it ceases to be chosen as a target.
            wait_for("the rack to go", lambda: log.text().count("Removing a node") >= len(rack))
            watcher.await_shown("is in safe mode")
        lost.await_exact()
        tally.await_repairs("pipelined", len(lost))
        # Copies between racks are writes, but only stock repair would have read a block.
        assert (tally.stock_tasks(), tally.activity("ReadBlockOpNumOps")) == (0, [0])
        record(f"{len(lost)} blocks of {len(narrow)} groups were rebuilt")
        _assert_readable(cluster, sizes)

        cluster.start(*cluster.stopped())
        watcher.await_shown(r"\n\S+ [1-9]\d* of \d+ blocks repaired")

    for group in _await_settled(cluster):
        for index in group.holders:
            assert cluster.block_files(group, index).digests() == digests[group.name, index]
    _assert_readable(cluster, sizes)
    status = cluster.coordinator.status()
    assert status["held"] == []
    assert all(helper["alive"] and helper["rack_from_namenode"] for helper in status["helpers"])


def _await_settled(cluster: Cluster) -> list[BlockGroup]:
    """A short group often lies on too few racks, and the NameNode moves its blocks for a while."""
    looks: list[list[BlockGroup]] = []

    def if_settled() -> list[BlockGroup] | None:
        groups = cluster.hdfs.groups("/test")
        looks.append(groups)
        each_once = all(
            sorted(replica.index for replica in group.replicas)
            == (RS_6_3 if RS_6_3.name in group.path else RS_3_2).indices(group.data_bytes)
            for group in groups
        )
        return groups if each_once and looks[-3:] == [groups] * 3 else None

    return wait_for("each block to be there once, and to stay", if_settled, poll_seconds=1.5)


def _assert_readable(cluster: Cluster, sizes: dict[str, int]) -> None:
    for path, size in sizes.items():
        assert cluster.hdfs.read(path) == content_of(path, size)
