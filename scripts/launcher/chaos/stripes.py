"""Blocks that stay for the whole campaign, judged on the disks against their first bytes."""

import random
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from launcher.chaos.block_copies import Copies, copies_on, finalized_copies, id_of
from launcher.chaos.blocked_repairs import BlockedRepairs
from launcher.cluster.block_files import BlockFiles, flip_bit
from launcher.cluster.cluster import Cluster
from launcher.errors import BrokenPromiseError

_META_HEADER_BYTES = 7
_CHUNK_BYTES = 512
_CHECKSUM_BYTES = 4


@dataclass(frozen=True)
class Stripe:
    path: str
    blocks: tuple[int, ...]  # By id.
    parities: int


class Stripes:
    """It damages only a whole stripe, and by one block less than the code bears."""

    def __init__(self, cluster: Cluster, stripes: list[Stripe], blocked: BlockedRepairs) -> None:
        self._cluster = cluster
        self._stripes, self._blocked = stripes, blocked
        self._lock = threading.Lock()
        copies = finalized_copies(self._cluster)
        self._originals = {b: copies[b][0].digests() for stripe in stripes for b in stripe.blocks}
        self._spoilt: set[tuple[str, str]] = set()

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
            datanode, copies = self._cluster.datanodes[node], finalized_copies(self._cluster)
            for stripe in chance.sample(self._stripes, len(self._stripes)):
                here = copies_on(datanode, stripe.blocks, copies)
                if here and self._is_whole(stripe, copies):
                    with suppress(FileNotFoundError):
                        files = chance.choice(here)
                        where = self._flip(chance, files)
                        self._blocked.watch(datanode, files, stripe.blocks)
                        return where
            return None

    def damaged_paths(self) -> set[str]:
        """Also fails on any finished copy that is neither the original nor spoilt by `flip`."""
        with self._lock:
            copies = finalized_copies(self._cluster)
            return {s.path for s in self._stripes if not self._is_whole(s, copies)}

    def _flip(self, chance: random.Random, files: BlockFiles) -> str:
        file = chance.choice([files.data] * 3 + [files.meta])
        offset = chance.choice(_noticeable_offsets(files, file))
        flip_bit(file, offset, chance.randrange(8))
        self._spoilt.add(files.digests())
        return f"byte {offset} of {file}"

    def _is_whole(self, stripe: Stripe, copies: Copies) -> bool:
        states = [set(self._judge(block, copies.get(block, []))) for block in stripe.blocks]
        return all(state == {True} for state in states)

    def _judge(self, block: int, copies: list[BlockFiles]) -> Iterator[bool]:
        for files in copies:
            with suppress(FileNotFoundError):
                digest = files.digests()
                if digest != self._originals[block] and digest not in self._spoilt:
                    raise BrokenPromiseError(f"{files.data} is not the block that was lost")
                yield digest == self._originals[block]


def _noticeable_offsets(files: BlockFiles, file: Path) -> range:
    """A DataNode serves a short last chunk's checksum from memory, so no client sees it rot.

    `stripeline verify` does, but it reads only striped blocks, whose ids are negative.
    """
    size = file.stat().st_size
    if file == files.data:
        return range(size)
    is_hidden = id_of(files) >= 0 and files.data.stat().st_size % _CHUNK_BYTES != 0
    return range(_META_HEADER_BYTES, size - _CHECKSUM_BYTES * is_hidden)
