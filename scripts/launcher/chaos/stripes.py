"""Blocks that stay for the whole campaign, judged on the disks against their first bytes."""

import hashlib
import os
import random
import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from launcher.cluster.block_files import BlockFiles, flip_bit
from launcher.cluster.cluster import Cluster
from launcher.cluster.process import Log
from launcher.errors import BrokenPromiseError

_META_NAME = re.compile(r"(blk_(-?\d+))_\d+\.meta")
_META_HEADER_BYTES = 7
_CHUNK_BYTES = 512
_CHECKSUM_BYTES = 4


@dataclass(frozen=True)
class Stripe:
    path: str
    blocks: tuple[int, ...]  # By id.
    parities: int


@dataclass
class _Flip:
    node: int
    files: BlockFiles
    logs: list[Log]  # Of all DataNodes, since the flip or the last clearing.
    was_cleared: bool = False


class Stripes:
    """It damages only a whole stripe, and by one block less than the code bears."""

    def __init__(self, cluster: Cluster, stripes: list[Stripe]) -> None:
        self._cluster = cluster
        self._stripes = stripes
        self._lock = threading.Lock()
        copies = finalized_copies(self._cluster)
        self._originals = {b: _digest(copies[b][0]) for stripe in stripes for b in stripe.blocks}
        self._spoilt: set[bytes] = set()
        self._flips: dict[int, _Flip] = {}  # The last, by block id.

    def lose(self, chance: random.Random) -> str | None:
        """Deletes blocks of one stripe and says which, or None if that stripe is not whole."""
        with self._lock:
            stripe, copies = chance.choice(self._stripes), finalized_copies(self._cluster)
            if not self._is_whole(stripe, copies):
                return None
            lost = chance.sample(stripe.blocks, chance.randint(1, stripe.parities - 1))
            for files in (files for block in lost for files in copies[block]):
                with suppress(FileNotFoundError):
                    files.remove()
            return f"{lost} of {stripe.path}"

    def flip(self, chance: random.Random, node: int) -> str | None:
        """Flips a bit of a block on that node, or of its checksums, and says where."""
        with self._lock:
            copies = finalized_copies(self._cluster)
            for stripe in chance.sample(self._stripes, len(self._stripes)):
                here = self._copies_on(node, stripe, copies)
                if here and self._is_whole(stripe, copies):
                    with suppress(FileNotFoundError):
                        return self._flip(chance, node, chance.choice(here))
            return None

    def damaged_paths(self) -> set[str]:
        """Also fails on any finished copy that is neither the original nor spoilt by `flip`."""
        with self._lock:
            copies = finalized_copies(self._cluster)
            return {s.path for s in self._stripes if not self._is_whole(s, copies)}

    def clear_blocked(self) -> list[Path]:
        """Does what the manual says for each spoilt copy that is logged as blocking its repair.

        It does so again if the warning returns, until `forget_flips`.
        """
        with self._lock:
            copies, cleared = finalized_copies(self._cluster), []
            for block, flip in self._flips.items():
                with suppress(FileNotFoundError):
                    if copies.get(block) == [flip.files] and self._is_blocked(block, flip):
                        flip.logs, flip.was_cleared = self._logs_from_now(), True
                        cleared.append(flip.files.data)
                        self._remove_stripe_from(flip.node, block, copies)
            return cleared

    def forget_flips(self) -> None:
        with self._lock:
            self._flips.clear()

    def _is_blocked(self, block: int, flip: _Flip) -> bool:
        is_warned_of = any(f"has blk_{block} already" in log.text() for log in flip.logs)
        return is_warned_of and (flip.was_cleared or _digest(flip.files) in self._spoilt)

    def _remove_stripe_from(
        self, node: int, member: int, copies: dict[int, list[BlockFiles]]
    ) -> None:
        (stripe,) = (each for each in self._stripes if member in each.blocks)
        for files in self._copies_on(node, stripe, copies):
            files.remove()

    def _copies_on(
        self, node: int, stripe: Stripe, copies: dict[int, list[BlockFiles]]
    ) -> list[BlockFiles]:
        held = (files for block in stripe.blocks for files in copies.get(block, []))
        return [f for f in held if self._cluster.datanodes[node].data_dir in f.data.parents]

    def _logs_from_now(self) -> list[Log]:
        return [datanode.log_from_now() for datanode in self._cluster.datanodes]

    def _flip(self, chance: random.Random, node: int, files: BlockFiles) -> str:
        file = chance.choice([files.data] * 3 + [files.meta])
        offset = chance.choice(_noticeable_offsets(files, file))
        self._flips[_id_of(files)] = _Flip(node, files, self._logs_from_now())
        flip_bit(file, offset, chance.randrange(8))
        self._spoilt.add(_digest(files))
        return f"byte {offset} of {file}"

    def _is_whole(self, stripe: Stripe, copies: dict[int, list[BlockFiles]]) -> bool:
        states = [set(self._judge(block, copies.get(block, []))) for block in stripe.blocks]
        return all(state == {True} for state in states)

    def _judge(self, block: int, copies: list[BlockFiles]) -> Iterator[bool]:
        for files in copies:
            with suppress(FileNotFoundError):
                digest = _digest(files)
                if digest != self._originals[block] and digest not in self._spoilt:
                    raise BrokenPromiseError(f"{files.data} is not the block that was lost")
                yield digest == self._originals[block]


def finalized_copies(cluster: Cluster) -> dict[int, list[BlockFiles]]:
    """By block id, whatever the NameNode knows."""
    copies: dict[int, list[BlockFiles]] = {}
    for datanode in cluster.datanodes:
        for finalized in datanode.data_dir.glob("current/*/current/finalized"):
            for folder, _, names in os.walk(finalized):
                for name in filter(None, map(_META_NAME.fullmatch, names)):
                    files = BlockFiles(Path(folder, name[1]), Path(folder, name[0]))
                    copies.setdefault(int(name[2]), []).append(files)
    return copies


def _noticeable_offsets(files: BlockFiles, file: Path) -> range:
    """A DataNode serves a short last chunk's checksum from memory, so no client sees it rot.

    `stripeline verify` does, but it reads only striped blocks, whose ids are negative.
    """
    size = file.stat().st_size
    if file == files.data:
        return range(size)
    is_hidden = _id_of(files) >= 0 and files.data.stat().st_size % _CHUNK_BYTES != 0
    return range(_META_HEADER_BYTES, size - _CHECKSUM_BYTES * is_hidden)


def _id_of(files: BlockFiles) -> int:
    return int(files.data.name.removeprefix("blk_"))


def _digest(files: BlockFiles) -> bytes:
    return hashlib.sha256(files.data.read_bytes() + files.meta.read_bytes()).digest()
