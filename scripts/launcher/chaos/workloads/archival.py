"""Writes replicated files, and archives them as stripes or in place while they are read."""

import itertools
import json
import random
from collections.abc import Sequence

from launcher import paths
from launcher.chaos.journal import BrokenPromiseError, Journal
from launcher.chaos.victims import Client, Job
from launcher.chaos.workload import Workload
from launcher.chaos.workloads.library import Library
from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import RS_3_2, RS_6_3, Policy
from launcher.cluster.reader import Reader
from launcher.errors import LauncherError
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
        job: Job,
        journal: Journal,
        chance: random.Random,
    ) -> None:
        self._hdfs, self._library, self._stock, self._job = cluster.hdfs, library, stock, job
        self._journal, self._chance = journal, chance
        self._numbers = itertools.count()
        self._waiting: list[str] = []  # For a job that ends well.
        self._way = (RS_6_3, False)
        self._files: list[str] = []

    def step(self) -> None:
        if not self._waiting:
            self._way = self._chance.choice([(RS_6_3, False), (RS_3_2, False), (RS_3_2, True)])
            for _ in range(_FILES_FOR_EACH_JOB):
                self._write()
        self._archive()

    def check(self) -> None:
        if self._waiting:
            self._archive()
        for path in {group.path for group in self._hdfs.groups("/")}.intersection(self._files):
            if not self._stock.get().has_right_parity(path):
                raise BrokenPromiseError(f"Hadoop's encoder gives other parity for {path}")

    def tidy(self) -> None:
        self._library.remove(self._files)
        self._files = []
        self._hdfs.delete(_TOP)

    def _write(self) -> None:
        path = f"{_TOP}/{next(self._numbers)}"
        content = self._chance.randbytes(self._chance.randint(*_FILE_BYTES))
        self._hdfs.write(path, content, MIB)
        self._library.add(path, content)
        self._files.append(path)
        self._waiting.append(path)

    def _archive(self) -> None:
        policy, in_place = self._way
        output = self._job.run(archive_command(self._waiting, policy, in_place=in_place))
        report = json.loads(output)
        for _ in report.get("archived", []):
            self._journal.count("work", "files_thinned" if in_place else "files_striped")
        # A job that was killed may have finished a file.
        done = [e for e in report.get("skipped", []) if e["code"] == "already_coded"]
        for entry in report.get("archived", []) + done:
            self._waiting.remove(entry["path"])
        if self._waiting:
            raise LauncherError(f"not archived: {output}")
