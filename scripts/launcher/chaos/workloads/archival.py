"""Writes replicated files, and archives them as stripes or in place while they are read."""

import itertools
import random
from collections.abc import Sequence

from launcher import paths
from launcher.chaos import jerasure
from launcher.chaos.journal import Journal
from launcher.chaos.victims import Client, Job
from launcher.chaos.workload import Workload
from launcher.chaos.workloads.library import Library
from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import RS_3_2, RS_6_3, BlockGroup, Policy
from launcher.cluster.reader import Reader
from launcher.cluster.thinned import record_of
from launcher.cluster.writer import Writer
from launcher.errors import BrokenPromiseError, LauncherError
from launcher.shell import Command
from launcher.units import MIB

_TOP = "/archival"
_FILES_FOR_EACH_JOB = 2
_FILE_BYTES = (3 * MIB, 8 * MIB)


def archive_command(files: Sequence[str], policy: Policy, *, in_place: bool) -> Command:
    options = ["--policy", policy.name, "--min-size=0", "--older-than=0", "--yes", "--json"]
    return [paths.CLI, "archive", *files, *options, *["--in-place"] * in_place]


class Archival(Workload):
    name = "archival"
    pause_seconds = 1

    def __init__(
        self,
        cluster: Cluster,
        library: Library,
        stock: Client[Reader],
        uploader: Client[Writer],
        job: Job,
        journal: Journal,
        chance: random.Random,
    ) -> None:
        self._hdfs, self._library, self._stock, self._job = cluster.hdfs, library, stock, job
        self._cluster = cluster
        self._uploader, self._journal, self._chance = uploader, journal, chance
        self._numbers = itertools.count()
        self._waiting: list[str] = []  # For a job that ends well.
        self._ways = itertools.cycle([(RS_3_2, True), (RS_6_3, False), (RS_3_2, False)])
        self._way = (RS_6_3, False)
        self._files: list[str] = []

    def step(self) -> None:
        if not self._waiting:
            self._way = next(self._ways)
            for _ in range(_FILES_FOR_EACH_JOB):
                self._write()
        self._archive()

    def check(self) -> None:
        if self._waiting:
            self._archive()
        for path in self._files:
            if not self._hdfs.status(path).get("ecBit"):
                self._check_thinned(path)
            elif not self._stock.get().has_right_parity(path):
                raise BrokenPromiseError(f"Hadoop's encoder gives other parity for {path}")

    def _check_thinned(self, path: str) -> None:
        k, m = RS_3_2.data_units, RS_3_2.parity_units
        files = (path, f"{record_of(self._hdfs, path)}/parity")
        data, parity = ([self._on_disk(b) for b in self._hdfs.blocks(file)] for file in files)
        stripes = [data[first : first + k] for first in range(0, len(data), k)]
        if parity != [block for each in stripes for block in jerasure.parities_of(each, k, m)]:
            raise BrokenPromiseError(f"Jerasure gives other parity for {path}")

    def _on_disk(self, block: BlockGroup) -> bytes:
        if 0 not in block.holders or not (files := self._cluster.block_files(block, 0)).exists():
            raise LauncherError(f"{block.name} of {block.path} is not in place")
        return files.data.read_bytes()

    def tidy(self) -> None:
        self._library.remove(self._files)
        self._files = []
        self._hdfs.delete(_TOP)

    def _write(self) -> None:
        path = f"{_TOP}/{next(self._numbers)}"
        content = self._chance.randbytes(self._chance.randint(*_FILE_BYTES))
        # WebHDFS would write from a DataNode's JVM, and add its own pools to that heap.
        uploader = self._uploader.get()
        uploader.create(path, MIB, replicated=True)
        try:
            uploader.do("write", content)
        finally:
            uploader.do("close")
        self._library.add(path, content)
        self._files.append(path)
        self._waiting.append(path)

    def _archive(self) -> None:
        policy, in_place = self._way
        report = self._job.run(archive_command(self._waiting, policy, in_place=in_place))
        for _ in report.get("archived", []):
            self._journal.count("work", "files_thinned" if in_place else "files_striped")
        # A job that was killed may have finished a file.
        done = [e for e in report.get("skipped", []) if e["code"] == "already_coded"]
        for entry in report.get("archived", []) + done:
            self._waiting.remove(entry["path"])
        if self._waiting:
            raise LauncherError(f"not archived: {report}")
