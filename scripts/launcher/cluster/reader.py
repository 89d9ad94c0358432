"""An HDFS client in a JVM of its own, which reads what it is told to and times that."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from launcher.cluster.cluster import Cluster
from launcher.cluster.scripted_client import ScriptedClient, running_program
from launcher.toolchain.hadoop import QUICK_JVM

_PROGRAM = Path(__file__).with_name("ScriptedReader.java")


@dataclass(frozen=True)
class Read:
    seconds: float
    crc32: int


@dataclass(frozen=True)
class LocatedBlock:
    datanode_id: str
    token: bytes


class Reader(ScriptedClient):
    def open(self, path: str) -> None:
        """Closes the file before."""
        self._ask("open", path)

    def read(self, offset: int, length: int) -> Read:
        """A positional read of the open file."""
        return _parse_read(self._ask("read", offset, length))

    def scan(self, path: str) -> Read:
        """Opens a file, and reads it from start to end."""
        return _parse_read(self._ask("scan", path))

    def blocks(self) -> dict[int, LocatedBlock]:
        """Of the open file's first group, by index."""
        fields = (block.split(",") for block in self._ask("blocks").split())
        return {int(i): LocatedBlock(node, bytes.fromhex(token)) for i, node, token in fields}

    def has_right_parity(self, path: str) -> bool:
        """By Hadoop's encoder, as `hdfs debug verifyEC`. It fails if a block cannot be read."""
        return self._ask("verify-ec", path) == "true"

    def collect_garbage(self) -> None:
        self._ask("collect")


@contextmanager
def running_reader(
    cluster: Cluster,
    classpath: str,
    jvm_options: Sequence[str] = QUICK_JVM,
    log: IO[bytes] | None = None,
) -> Iterator[Reader]:
    """It runs on the master's host."""
    with running_program(
        cluster, cluster.layout.master, _PROGRAM, classpath, jvm_options, log
    ) as process:
        yield Reader(process)


def _parse_read(answer: str) -> Read:
    nanoseconds, crc32 = map(int, answer.split())
    return Read(nanoseconds / 1e9, crc32)
