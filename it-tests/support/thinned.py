"""Files that are archived in place, as fsck and the disks show them."""

import zlib
from collections import Counter
from collections.abc import Iterable

from launcher.cluster.block_files import BlockFiles
from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import RS_3_2, BlockGroup, Policy
from launcher.cluster.reader import running_reader
from launcher.cluster.thinned import record_of
from launcher.units import MIB
from launcher.waiting import wait_for
from support.archival import archive
from support.files import content_of

BLOCK_BYTES = MIB


class SubjectFile:
    """It starts with three replicas. Tests keep `path` and `content` up to date."""

    def __init__(self, cluster: Cluster, path: str, size: int, policy: Policy = RS_3_2) -> None:
        self.cluster = cluster
        self.policy = policy
        self.path = path
        self.content = content_of(path, size)
        cluster.hdfs.write(path, self.content, BLOCK_BYTES)
        self.await_replicas(3)
        self.id = cluster.hdfs.status(path)["fileId"]
        self.record = record_of(cluster.hdfs, path)

    def thin(self, *words: str) -> "SubjectFile":
        assert archive(self.cluster, self.policy, self.path, "--in-place", *words) == [self.path]
        return self

    def blocks(self) -> list[BlockGroup]:
        return self.cluster.hdfs.blocks(self.path)

    def stripes(self) -> list[list[BlockGroup]]:
        """Each has its data blocks, and then its parity."""
        k, m = self.policy.data_units, self.policy.parity_units
        data, parity = self.blocks(), self.cluster.hdfs.blocks(f"{self.record}/parity")
        assert len(parity) == m * -(-len(data) // k)
        return [
            data[k * i : k * i + k] + parity[m * i : m * i + m] for i in range(len(parity) // m)
        ]

    def files_of(self, block: BlockGroup) -> BlockFiles:
        return self.cluster.block_files(block, 0)

    def has_record(self) -> bool:
        return any(b.path.startswith(f"{self.record}/") for b in self.cluster.hdfs.blocks("/"))

    def replication(self) -> int:
        return self.cluster.hdfs.status(self.path)["replication"]

    def is_spread(self) -> bool:
        """Whether each block has one replica on a running node, and any rack may fail."""
        layout = self.cluster.layout
        for stripe in self.stripes():
            nodes = [replica.node for block in stripe for replica in block.replicas]
            racks = Counter(map(layout.rack, nodes))
            if not (
                all(len(block.replicas) == 1 and self.is_served(block) for block in stripe)
                and len(set(nodes)) == len(nodes)
                and (layout.spec.racks == 1 or max(racks.values()) <= self.policy.parity_units)
            ):
                return False
        return True

    def is_served(self, block: BlockGroup) -> bool:
        node = block.holders.get(0)
        return node is not None and self.cluster.datanodes[node].process.is_running()

    def await_spread(self) -> None:
        wait_for(f"{self.path} to be spread", self.is_spread, poll_seconds=0.5)

    def await_served(self) -> None:
        def is_whole() -> bool:
            return all(self.is_served(block) for stripe in self.stripes() for block in stripe)

        wait_for(f"every block of {self.path} to be rebuilt", is_whole, poll_seconds=0.5)

    def await_replicas(self, count: int) -> None:
        wait_for(
            f"{count} replicas of {self.path}",
            lambda: all(len(block.replicas) == count for block in self.blocks()),
            poll_seconds=0.25,
        )

    def await_collected(self) -> None:
        wait_for("the parity to be collected", lambda: not self.has_record(), poll_seconds=0.5)

    def assert_read_from_parity(self) -> None:
        """By our client, in a scan and in a range across two blocks."""
        classpath = self.cluster.hdfs.classpath(stock=False)
        with running_reader(self.cluster, classpath) as reader:
            assert reader.scan(self.path).crc32 == zlib.crc32(self.content)
            assert reader.count("pipelined") > 0
            reader.open(self.path)
            start, length = BLOCK_BYTES - 1001, 70_003
            assert reader.read(start, length).crc32 == zlib.crc32(self.content[start:][:length])
            assert reader.count("fell_back.no_parity") == 0

    def assert_read_by_stock(self) -> None:
        with running_reader(self.cluster, self.cluster.hdfs.classpath(stock=True)) as reader:
            assert reader.scan(self.path).crc32 == zlib.crc32(self.content)


def kill_holders(cluster: Cluster, blocks: Iterable[BlockGroup]) -> None:
    for block in blocks:
        cluster.datanodes[block.holders[0]].process.kill()
        cluster.helpers[block.holders[0]].process.kill()


def await_passes(cluster: Cluster, count: int) -> None:
    """That begin after the call."""
    last = cluster.guard.metric("passes_total") + count + 1
    wait_for("the guard's passes", lambda: cluster.guard.metric("passes_total") >= last)
