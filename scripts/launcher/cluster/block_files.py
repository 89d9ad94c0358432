"""Blocks as files on disk, where they can be compared, lost and damaged."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from launcher.cluster.hadoop_services import DataNode
from launcher.cluster.hdfs_client import BlockGroup
from launcher.cluster.spec import Settings
from launcher.units import MIB

# With these a DataNode notices within 2 s that a block's files are gone, and tells the NameNode.
NOTICE_LOST_FILES: Settings = {
    "dfs.datanode.directoryscan.interval": 1,
    "dfs.blockreport.intervalMsec": 1000,
}


@dataclass(frozen=True)
class BlockFiles:
    data: Path
    meta: Path

    def exists(self) -> bool:
        return self.data.exists() and self.meta.exists()

    def remove(self) -> None:
        self.data.unlink()
        # A DataNode that sees the data gone removes this one itself, and may be quicker.
        self.meta.unlink(missing_ok=True)

    def finalized_time(self) -> float:
        """Finalizing renames both files, and nothing changes them afterwards."""
        return max(file.stat().st_ctime for file in (self.data, self.meta))

    def digests(self) -> tuple[str, str]:
        """SHA-256 of the block and of its checksum file."""
        return _sha256(self.data), _sha256(self.meta)

    def load_into_page_cache(self) -> None:
        for file in (self.data, self.meta):
            file.read_bytes()


def finalized_files(datanode: DataNode, group: BlockGroup, index: int) -> BlockFiles:
    """Where the DataNode keeps a finished block, whether or not it has it."""
    block_id = group.id + index
    subdirs = f"subdir{block_id >> 16 & 0x1F}/subdir{block_id >> 8 & 0x1F}"
    return _files_in(datanode, group, index, f"finalized/{subdirs}")


def staged_files(datanode: DataNode, group: BlockGroup, index: int) -> BlockFiles:
    """Where the DataNode keeps a block that is being rebuilt."""
    return _files_in(datanode, group, index, "../tmp")


def flip_bit(path: Path, offset: int, bit: int = 0) -> None:
    with path.open("r+b", buffering=0) as file:
        (old,) = os.pread(file.fileno(), 1, offset)
        os.pwrite(file.fileno(), bytes([old ^ 1 << bit]), offset)


def _files_in(datanode: DataNode, group: BlockGroup, index: int, folder: str) -> BlockFiles:
    data = (
        datanode.data_dir / "current" / group.pool / "current" / folder / f"blk_{group.id + index}"
    )
    return BlockFiles(data, data.with_name(f"{data.name}_{group.generation}.meta"))


def _sha256(file: Path) -> str:
    digest = hashlib.sha256()
    with file.open("rb") as source:
        while piece := source.read(MIB):
            digest.update(piece)
    return digest.hexdigest()
