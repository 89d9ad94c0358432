"""Files that never change, beside the bytes that they must give."""

import random
import zlib
from collections.abc import Iterable

from launcher.cluster.reader import Reader
from launcher.errors import BrokenPromiseError
from launcher.units import KIB, MIB

_READ_BYTES = (1, 4 * KIB, 100 * KIB, MIB, 2 * MIB)


class Library:
    """Safe on any thread."""

    def __init__(self) -> None:
        self._files: dict[str, bytes] = {}

    def add(self, path: str, content: bytes) -> None:
        self._files[path] = content

    def remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            del self._files[path]

    def paths(self) -> list[str]:
        return list(self._files)

    def scan(self, reader: Reader, path: str) -> None:
        if reader.scan(path).crc32 != zlib.crc32(self._files[path]):
            raise BrokenPromiseError(f"a scan of {path} gave wrong bytes")

    def read_somewhere(self, reader: Reader, path: str, chance: random.Random) -> None:
        """`path` is the reader's open file."""
        content = self._files[path]
        offset = chance.randrange(len(content))
        wanted = content[offset : offset + chance.choice(_READ_BYTES)]
        if reader.read(offset, len(wanted)).crc32 != zlib.crc32(wanted):
            raise BrokenPromiseError(f"{len(wanted)} bytes at {offset} of {path} were wrong")
