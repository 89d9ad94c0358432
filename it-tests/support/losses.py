"""Loses chosen blocks, and checks what comes back in their place."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext

from launcher.cluster.block_files import NOTICE_LOST_FILES
from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import BlockGroup
from launcher.cluster.spec import Settings
from launcher.waiting import wait_for

Losses = Mapping[BlockGroup, Iterable[int]]

# What a cluster needs for `lose`, and for nobody but the test to start a repair.
CONTROLLED_LOSSES: Settings = {
    **NOTICE_LOST_FILES,
    "dfs.datanode.scan.period.hours": -1,
    "dfs.namenode.reconstruction.pending.timeout-sec": 300,
}


class Originals:
    """The digests of blocks and their .meta files, taken before anything happens to them."""

    def __init__(self, cluster: Cluster, blocks: Losses) -> None:
        self._cluster = cluster
        self._digests = {
            (group.name, index): cluster.block_files(group, index).digests()
            for group, indices in blocks.items()
            for index in indices
        }

    def __len__(self) -> int:
        return len(self._digests)

    def await_exact(self) -> None:
        """Waits until a running DataNode has reported each block, and compares both its files."""
        groups = wait_for("the lost blocks to be rebuilt", self._if_present, poll_seconds=0.25)
        for (name, index), original in self._digests.items():
            now = self._cluster.block_files(groups[name], index).digests()
            assert now == original, f"block {index} of {groups[name]}"

    def _if_present(self) -> dict[str, BlockGroup] | None:
        cluster = self._cluster
        groups = {group.name: group for group in cluster.hdfs.groups("/")}
        for name, index in self._digests:
            node = groups[name].holders.get(index)
            if node is None or not cluster.datanodes[node].process.is_running():
                return None
            if not cluster.block_files(groups[name], index).exists():
                return None
        return groups


@contextmanager
def repairs_held_back(cluster: Cluster) -> Iterator[None]:
    """The NameNode learns of losses in the block, but orders no repair until it ends."""
    cluster.hdfs.tool("dfsadmin", "-safemode", "enter")
    try:
        yield
    finally:
        cluster.hdfs.tool("dfsadmin", "-safemode", "leave")


def lose(cluster: Cluster, losses: Mapping[BlockGroup, list[int]]) -> Originals:
    """Deletes blocks' files. The losses of one group reach the NameNode as one task."""
    originals = Originals(cluster, losses)
    lost = {group.name: set(indices) for group, indices in losses.items()}

    def all_noticed() -> bool:
        groups = cluster.hdfs.groups("/")
        return not any(lost.get(group.name, set()) & set(group.holders) for group in groups)

    several_at_once = any(len(indices) > 1 for indices in losses.values())
    with repairs_held_back(cluster) if several_at_once else nullcontext():
        for group, indices in losses.items():
            for index in indices:
                cluster.block_files(group, index).remove()
        if several_at_once:
            wait_for("the NameNode to learn of the losses", all_noticed, poll_seconds=0.25)
    return originals
