"""A seeded life of one file, beside a byte array that says what it must hold."""

import random
import threading

from launcher.chaos.written_file import WrittenFile
from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import RS_3_2
from launcher.cluster.writer import Writer
from launcher.errors import LauncherError
from launcher.units import MIB
from launcher.waiting import wait_for

BLOCK_BYTES = MIB
GROUP_BYTES = RS_3_2.data_units * BLOCK_BYTES
_RESTART_SECONDS = 120
# What Hadoop says when the NameNode names too few blocks of a group, or none.
_TOO_FEW_BLOCKS = ("missing blocks", "Zero blocklocations")


class Life(WrittenFile):
    """It passes every step of a writer at least twice, but for the end of the striped part."""

    def __init__(self, folder: str, seed: object) -> None:
        super().__init__(f"{folder}/a")
        self.folder = folder
        self._random = random.Random(str(seed))
        self.no_restart_ahead = threading.Event()
        self.no_restart_ahead.set()

    @property
    def other_path(self) -> str:
        return f"{self.folder}/{'sub/b' if self.path.endswith('a') else 'a'}"

    def live(self, writer: Writer) -> None:
        writer.create(self.path, BLOCK_BYTES)
        self._write(writer, self._random.choice([0, 1000, GROUP_BYTES]))
        self._stream(writer)
        for _ in range(2):
            writer.do("open-overwriter", self.path)
            for _ in range(self._random.randint(1, 3)):
                self._overwrite(writer)
            self._rename_now_and_then(writer)
            writer.do("commit")
            writer.do("close-overwriter")
        writer.do("append", self.path)
        self._stream(writer)

    def _stream(self, writer: Writer) -> None:
        for size in (100, GROUP_BYTES, 5000):
            self._write(writer, size)
            self._acknowledge(writer, self._random.choice(["hflush", "hsync"]))
            self._rename_now_and_then(writer)
        self._write(writer, 100)
        self._acknowledge(writer, "close")

    def _write(self, writer: Writer, least: int) -> None:
        data = self._random.randbytes(least + self._random.randrange(least // 8 + 1))
        self.attempted += data
        writer.do("write", data)

    def _overwrite(self, writer: Writer) -> None:
        data = self._random.randbytes(self._random.choice([1, 4096, BLOCK_BYTES + 1]))
        offset = self._random.randrange(len(self.attempted) - len(data))
        self.attempted = self.attempted[:offset] + data + self.attempted[offset + len(data) :]
        self._acknowledge(writer, "overwrite", offset, data)

    def _acknowledge(self, writer: Writer, *command: object) -> None:
        writer.do(*command)
        self.acknowledged = self.attempted
        assert self._read(writer) == self.acknowledged

    def _read(self, writer: Writer) -> bytes:
        """A NameNode that is starting may name too few of a group's blocks, to any reader."""
        may_meet_restart = not self.no_restart_ahead.is_set()
        try:
            return writer.read(self.path)
        except LauncherError as error:
            is_excused = may_meet_restart and any(text in str(error) for text in _TOO_FEW_BLOCKS)
            if not (is_excused and self.no_restart_ahead.wait(_RESTART_SECONDS)):
                raise
            return writer.read(self.path)

    def _rename_now_and_then(self, writer: Writer) -> None:
        if self._random.random() < 1 / 3:
            assert writer.do("rename", self.path, self.other_path) == "true"
            self.path = self.other_path


def await_whole(cluster: Cluster, path: str) -> None:
    """Until every coded group under `path` has all its blocks, each on a node of its own."""
    wait_for(
        f"every block under {path}",
        lambda: all(
            sorted(group.holders) == RS_3_2.indices(group.data_bytes)
            and len(set(group.holders.values())) == len(group.holders)
            for group in cluster.hdfs.groups(path)
        ),
    )
