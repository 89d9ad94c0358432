"""Flushes, appends, overwrites and commits on coded files, beside byte arrays."""

import itertools
import random
from contextlib import suppress

from launcher.chaos.journal import Journal
from launcher.chaos.victims import Client
from launcher.chaos.workload import Workload
from launcher.chaos.written_file import WrittenFile
from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import RS_3_2
from launcher.cluster.reader import Reader
from launcher.cluster.writer import Writer, run_tool
from launcher.errors import BrokenPromiseError, LauncherError
from launcher.units import KIB, MIB

_TOP = "/writable"
_FULL_FILE_BYTES = 8 * MIB
_MOST_WRITE_BYTES = (100, 5 * KIB, 200 * KIB, 2 * MIB)
_WRITES_FOR_EACH_OPEN = 4


def make_writable_top(cluster: Cluster) -> None:
    cluster.hdfs.make_directory(_TOP, RS_3_2)
    run_tool(cluster, "writable", _TOP)


class Writes(Workload):
    pause_seconds = 0.5

    def __init__(
        self,
        name: str,
        cluster: Cluster,
        client: Client[Writer],
        stock: Client[Reader],
        journal: Journal,
        chance: random.Random,
    ) -> None:
        self.name = name
        self._hdfs, self._client, self._stock = cluster.hdfs, client, stock
        self._journal, self._chance = journal, chance
        self._numbers = itertools.count()
        self._files: list[WrittenFile] = []
        self._unclosed: tuple[Writer, str] | None = None  # With the command that closes it.
        self._is_in_doubt = False  # About the last file.

    def step(self) -> None:
        self._resolve_doubt()
        writer = self._client.get()
        is_new = not self._files or len(self._files[-1].acknowledged) >= _FULL_FILE_BYTES
        if is_new:
            self._files.append(WrittenFile(f"{_TOP}/{self.name}/{next(self._numbers)}"))
        file, self._is_in_doubt = self._files[-1], True
        if is_new or self._chance.random() < 1 / 2:
            self._stream(writer, file)
        else:
            self._overwrite(writer, file)
        file.check(writer.read(file.path))
        self._is_in_doubt = False

    def check(self) -> None:
        self._resolve_doubt()
        writer = self._client.get()
        for file in self._files:
            file.check(writer.read(file.path))
            writer.do("open-overwriter", file.path)
            self._unclosed = (writer, "close-overwriter")
            writer.do("commit")
            self._close()
            file.check(writer.read(file.path, stock=True))
            if not self._stock.get().has_right_parity(file.path):
                raise BrokenPromiseError(f"Hadoop's encoder gives other parity for {file.path}")

    def tidy(self) -> None:
        self._files = []
        self._hdfs.delete(f"{_TOP}/{self.name}")

    def _stream(self, writer: Writer, file: WrittenFile) -> None:
        if file.acknowledged:
            writer.do("append", file.path)
        else:
            writer.create(file.path, MIB)
        self._unclosed = (writer, "close")
        for _ in range(_WRITES_FOR_EACH_OPEN):
            data = self._bytes()
            file.attempted += data
            writer.do("write", data)
            writer.do(self._chance.choice(["hflush", "hsync"]))
            self._acknowledge(file)
        self._close()

    def _overwrite(self, writer: Writer, file: WrittenFile) -> None:
        writer.do("open-overwriter", file.path)
        self._unclosed = (writer, "close-overwriter")
        for _ in range(_WRITES_FOR_EACH_OPEN):
            old = file.acknowledged
            offset = self._chance.randrange(len(old))
            data = self._bytes()[: len(old) - offset]
            file.attempted = old[:offset] + data + old[offset + len(data) :]
            writer.do("overwrite", offset, data)
            self._acknowledge(file)
        if self._chance.random() < 2 / 3:
            writer.do("commit")
        self._close()

    def _bytes(self) -> bytes:
        most = self._chance.choice(_MOST_WRITE_BYTES)
        return self._chance.randbytes(self._chance.randint(1, most))

    def _acknowledge(self, file: WrittenFile) -> None:
        file.acknowledged = file.attempted
        self._journal.count("work", "acknowledged_hdfs_writes")

    def _close(self) -> None:
        if self._unclosed:
            (writer, command), self._unclosed = self._unclosed, None
            writer.do(command)

    def _resolve_doubt(self) -> None:
        """As a program would after a failure: closes, takes the file over, and reads it."""
        with suppress(LauncherError, BrokenPipeError, ValueError):
            self._close()
        if not self._is_in_doubt:
            return
        writer, file = self._client.get(), self._files[-1]
        if file.acknowledged:
            if writer.do("recover", file.path) != "true":
                raise LauncherError(f"{file.path} is not recovered yet")
            content = writer.read(file.path)
            file.check(content)
            file.acknowledged = file.attempted = content
        else:
            self._hdfs.delete(file.path)
            self._files.pop()
        self._is_in_doubt = False
