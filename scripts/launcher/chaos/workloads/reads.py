"""Reads through our client, of files that are being damaged, repaired and archived."""

import random

from launcher.chaos.victims import Client
from launcher.chaos.workload import Workload
from launcher.chaos.workloads.library import Library
from launcher.cluster.reader import Reader

_SHARE_OF_SCANS = 0.1
_READS_FOR_EACH_OPEN = 4


class Reads(Workload):
    name = "reads"
    pause_seconds = 0.2

    def __init__(
        self, library: Library, ours: Client[Reader], stock: Client[Reader], chance: random.Random
    ) -> None:
        self._library, self._ours, self._stock, self._chance = library, ours, stock, chance

    def step(self) -> None:
        reader, path = self._ours.get(), self._chance.choice(self._library.paths())
        if self._chance.random() < _SHARE_OF_SCANS:
            self._library.scan(reader, path)
            return
        reader.open(path)
        for _ in range(_READS_FOR_EACH_OPEN):
            self._library.read_somewhere(reader, path, self._chance)

    def check(self) -> None:
        for path in self._library.paths():
            self._library.scan(self._stock.get(), path)
            self._library.scan(self._ours.get(), path)
