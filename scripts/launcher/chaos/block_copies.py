"""The finished copies of blocks on the DataNodes' disks, whatever the NameNode knows."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from launcher.cluster.block_files import BlockFiles
from launcher.cluster.cluster import Cluster
from launcher.cluster.hadoop_services import DataNode

Copies = dict[int, list[BlockFiles]]  # By block id.

_META_NAME = re.compile(r"(blk_(-?\d+))_\d+\.meta")


def finalized_copies(cluster: Cluster) -> Copies:
    copies: Copies = {}
    for datanode in cluster.datanodes:
        for finalized in datanode.data_dir.glob("current/*/current/finalized"):
            for folder, _, names in os.walk(finalized):
                for name in filter(None, map(_META_NAME.fullmatch, names)):
                    files = BlockFiles(Path(folder, name[1]), Path(folder, name[0]))
                    copies.setdefault(int(name[2]), []).append(files)
    return copies


def copies_on(datanode: DataNode, blocks: Iterable[int], copies: Copies) -> list[BlockFiles]:
    held = (files for block in blocks for files in copies.get(block, []))
    return [files for files in held if datanode.data_dir in files.data.parents]


def id_of(files: BlockFiles) -> int:
    return int(files.data.name.removeprefix("blk_"))
