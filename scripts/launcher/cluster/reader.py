"""An HDFS client in a JVM of its own, which reads what it is told to and times that."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from launcher.cluster.cluster import Cluster
from launcher.cluster.hadoop_conf import jvm_properties
from launcher.errors import LauncherError
from launcher.toolchain.hadoop import QUICK_JVM, java_program

_PROGRAM = Path(__file__).with_name("ScriptedReader.java")


@dataclass(frozen=True)
class Read:
    seconds: float
    crc32: int


@dataclass(frozen=True)
class LocatedBlock:
    datanode_id: str
    token: bytes


class Reader:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process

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

    def count(self, key: str) -> int:
        """One of our client's storage statistics."""
        return int(self._ask("count", key))

    def collect_garbage(self) -> None:
        self._ask("collect")

    def _ask(self, *words: object) -> str:
        requests, answers = self.process.stdin, self.process.stdout
        if requests is None or answers is None:
            raise LauncherError("the HDFS client has no pipes")
        print(*words, sep="\t", file=requests, flush=True)
        outcome, _, answer = answers.readline().rstrip("\n").partition(" ")
        if outcome != "ok":
            raise LauncherError(f"the HDFS client could not {words[0]}: {answer or 'it exited'}")
        return answer


@contextmanager
def running_reader(
    cluster: Cluster, classpath: str, jvm_options: Sequence[str] = QUICK_JVM
) -> Iterator[Reader]:
    """It runs on the master's host, and logs to standard error."""
    layout = cluster.layout
    java = [java_program(), "-Xlog:disable", *jvm_options, *jvm_properties(layout.client_conf)]
    command = [*layout.master.command_prefix(), *java, "-cp", classpath, str(_PROGRAM)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        try:
            yield Reader(process)
        finally:
            process.kill()


def _parse_read(answer: str) -> Read:
    nanoseconds, crc32 = map(int, answer.split())
    return Read(nanoseconds / 1e9, crc32)
