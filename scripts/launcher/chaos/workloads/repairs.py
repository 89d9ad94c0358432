"""Loses blocks of striped and thinned files, for the plugin and the guard to rebuild."""

import random
from contextlib import suppress

from launcher import paths
from launcher.chaos.blocked_repairs import BlockedRepairs
from launcher.chaos.journal import Journal
from launcher.chaos.stripes import Stripe, Stripes
from launcher.chaos.victims import Client, Job
from launcher.chaos.workload import Workload
from launcher.chaos.workloads.archival import archive_command
from launcher.chaos.workloads.library import Library
from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import RS_3_2, RS_6_3, Policy
from launcher.cluster.reader import Reader
from launcher.cluster.thinned import record_of
from launcher.errors import BrokenPromiseError, LauncherError
from launcher.units import MIB

_TOP = "/standing"
_STRIPED_BYTES = {RS_6_3: (6 * MIB, 9 * MIB + 4321, 6 * MIB), RS_3_2: (3 * MIB, 4 * MIB + 1)}
_THINNED_BYTES = 5 * MIB + 999


class Repairs(Workload):
    name = "repairs"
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
        self._cluster, self._library, self._stock, self._job = cluster, library, stock, job
        self._journal, self._chance = journal, chance
        stripes = [
            self._write_striped(policy, number, size)
            for policy, sizes in _STRIPED_BYTES.items()
            for number, size in enumerate(sizes)
        ]
        self._blocked = BlockedRepairs(cluster)
        self.stripes = Stripes(cluster, [*stripes, *self._write_thinned()], self._blocked)

    def step(self) -> None:
        if lost := self.stripes.lose(self._chance):
            self._journal.note(f"lost {lost}")
            self._journal.count("work", "stripes_that_lost_blocks")

    def check(self) -> None:
        """Nothing is rebuilt until someone has read the flipped bit."""
        for file in self._blocked.clear():
            self._journal.note(f"removed {file}, which blocked its own repair")
            self._journal.count("work", "blocked_repairs_cleared")
        damaged = self.stripes.damaged_paths()
        with suppress(LauncherError):
            self._stock.get().scan(self._thinned_parity)
        for path in damaged:
            with suppress(LauncherError):
                self._library.scan(self._stock.get(), path)
        report = self._job.run([paths.CLI, "verify", "/", "--json"])
        for group in report["damaged"]:
            if any(block["state"] in ("wrong", "disputed") for block in group["blocks"]):
                raise BrokenPromiseError(f"blocks disagree: {group}")
        if damaged or report["damaged"] or report["unchecked"] or report.get("error"):
            raise LauncherError(f"not whole: {sorted(damaged)}, {report}")
        self._blocked.forget()

    def _write(self, path: str, size: int, block_bytes: int) -> None:
        content = self._chance.randbytes(size)
        self._cluster.hdfs.write(path, content, block_bytes)
        self._library.add(path, content)

    def _write_striped(self, policy: Policy, number: int, size: int) -> Stripe:
        hdfs, folder = self._cluster.hdfs, f"{_TOP}/{policy.name}"
        hdfs.make_directory(folder, policy)
        self._write(f"{folder}/{number}", size, 2 * MIB)
        group = hdfs.complete_group(f"{folder}/{number}", policy)
        return Stripe(group.path, tuple(group.id + i for i in group.holders), policy.parity_units)

    def _write_thinned(self) -> list[Stripe]:
        hdfs, path = self._cluster.hdfs, f"{_TOP}/thinned"
        self._write(path, _THINNED_BYTES, MIB)
        report = self._job.run(archive_command([path], RS_3_2, in_place=True))
        if not report["archived"]:
            raise LauncherError(f"{path} was not archived: {report}")
        self._thinned_parity = f"{record_of(hdfs, path)}/parity"
        data = [block.id for block in hdfs.blocks(path)]
        parity = [block.id for block in hdfs.blocks(self._thinned_parity)]
        k, m = RS_3_2.data_units, RS_3_2.parity_units
        return [
            Stripe(path, (*data[k * i :][:k], *parity[m * i :][:m]), m)
            for i in range(len(parity) // m)
        ]
