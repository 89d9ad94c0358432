"""The manual's remedy for a corrupt replica that blocks its own repair (HDFS-17227)."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from launcher.chaos.block_copies import copies_on, finalized_copies, id_of
from launcher.cluster.block_files import BlockFiles
from launcher.cluster.cluster import Cluster
from launcher.cluster.hadoop_services import DataNode
from launcher.cluster.process import Log


@dataclass
class _Spoilt:
    datanode: DataNode
    files: BlockFiles
    digests: tuple[str, str]
    group: tuple[int, ...]
    logs: list[Log]  # Of all DataNodes, since the flip or the last clearing.
    was_cleared: bool = False

    def is_blocking(self) -> bool:
        warning = f"has blk_{id_of(self.files)} already"
        is_warned_of = any(warning in log.text() for log in self.logs)
        return is_warned_of and (self.was_cleared or self.files.digests() == self.digests)


class BlockedRepairs:
    """It touches only a node whose copy the campaign itself has spoilt."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._spoilt: dict[int, _Spoilt] = {}  # The last, by block id.

    def watch(self, datanode: DataNode, files: BlockFiles, group: tuple[int, ...]) -> None:
        """Takes note of a copy that has just been spoilt. `group` has its stripe's block ids."""
        spoilt = _Spoilt(datanode, files, files.digests(), group, self._logs_from_now())
        self._spoilt[id_of(files)] = spoilt

    def clear(self) -> list[Path]:
        """With no fault in force, removes each such group from a node that is logged as blocking.

        It does so again if the warning returns, until `forget`.
        """
        copies, cleared = finalized_copies(self._cluster), []
        for block, spoilt in self._spoilt.items():
            with suppress(FileNotFoundError):
                if copies.get(block) == [spoilt.files] and spoilt.is_blocking():
                    spoilt.logs, spoilt.was_cleared = self._logs_from_now(), True
                    cleared.append(spoilt.files.data)
                    for files in copies_on(spoilt.datanode, spoilt.group, copies):
                        files.remove()
        return cleared

    def forget(self) -> None:
        self._spoilt.clear()

    def _logs_from_now(self) -> list[Log]:
        return [datanode.log_from_now() for datanode in self._cluster.datanodes]
