"""Our HDFS client in a JVM of its own, which writes what it is told to."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from launcher import paths
from launcher.cluster.cluster import Cluster
from launcher.cluster.scripted_client import ScriptedClient, running_program
from launcher.errors import BrokenPromiseError, LauncherError
from launcher.toolchain.hadoop import QUICK_JVM

_PROGRAM = Path(__file__).with_name("ScriptedWriter.java")


class Writer(ScriptedClient):
    """It has one stream and one overwriter at a time."""

    def __init__(self, process: "subprocess.Popen[str]", scratch: Path) -> None:
        super().__init__(process)
        self._scratch = scratch

    def do(self, *words: object) -> str:
        """A command of ScriptedWriter.java. At most one of its words is bytes."""
        for word in words:
            if isinstance(word, bytes):
                self._scratch.write_bytes(word)
        return self._ask(*(self._scratch if isinstance(word, bytes) else word for word in words))

    def create(self, path: str, block_bytes: int, *, replicated: bool = False) -> None:
        """A replicated file is written by the stock client."""
        self._ask("create", path, replicated, block_bytes)

    def read(self, path: str, *, stock: bool = False) -> bytes:
        length = int(self._ask("read", stock, path, self._scratch))
        content = self._scratch.read_bytes()
        if length != len(content):
            raise BrokenPromiseError(
                f"{path} has {len(content)} bytes, but its status says {length}"
            )
        return content

    def sync_each(self, content: bytes, write_bytes: int) -> list[float]:
        """The seconds that each write took, with its hsync."""
        return [int(nanos) / 1e9 for nanos in self.do("sync-each", content, write_bytes).split()]


@contextmanager
def running_writer(
    cluster: Cluster, jvm_options: Sequence[str] = QUICK_JVM, log: IO[bytes] | None = None
) -> Iterator[Writer]:
    """It runs on the master's host."""
    classpath = cluster.hdfs.classpath(stock=False)
    with (
        tempfile.NamedTemporaryFile() as scratch,
        running_program(
            cluster, cluster.layout.master, _PROGRAM, classpath, jvm_options, log
        ) as java,
    ):
        yield Writer(java, Path(scratch.name))


def run_tool(cluster: Cluster, *words: str, data: bytes = b"") -> dict[str, Any]:
    """`stripeline writable`, `write` or `commit`, which must succeed."""
    environment = cluster.quick_cli_environment()
    command = [str(paths.CLI), *words, "--json"]
    ended = subprocess.run(command, input=data, env=environment, capture_output=True, check=False)
    if ended.returncode != 0:
        raise LauncherError(f"stripeline {words[0]} failed: {ended.stderr.decode()}")
    return dict(json.loads(ended.stdout))
