"""Small writes and reads of a volume through the C API, beside a list of its pages."""

import random

from launcher import paths
from launcher.chaos.journal import Journal
from launcher.chaos.victims import Job
from launcher.chaos.workload import Workload
from launcher.cluster.cluster import Cluster
from launcher.cluster.volumes import create_volume, describe_volume
from launcher.errors import BrokenPromiseError, LauncherError
from launcher.units import KIB

_NAME = "chaos"
_PAGE_BYTES = 4 * KIB
_PAGES = 2048
_MOST_PAGES_AT_ONCE = 20
_MOST_HEALED_BYTES = 64 * KIB  # A block.
_OPTIONS = ("--code=rs-6-3", "--block-size=64KiB", "--max-age=2s")


class VolumeWrites(Workload):
    name = "volume"
    pause_seconds = 0.05

    def __init__(self, cluster: Cluster, job: Job, journal: Journal, chance: random.Random) -> None:
        self._cluster, self._journal, self._chance = cluster, journal, chance
        self._job = job
        self._volume = create_volume(cluster, _NAME, _PAGES * _PAGE_BYTES, *_OPTIONS)
        # What each page may hold: its last acknowledged write, and any that have failed since.
        self._allowed = [{bytes(_PAGE_BYTES)} for _ in range(_PAGES)]
        self._write(range(_PAGES))

    def step(self) -> None:
        self._write(self._some_pages())
        self._read(self._some_pages())

    def check(self) -> None:
        if (state := describe_volume(self._cluster, _NAME)["state"]) != "healthy":
            raise LauncherError(f"the volume is {state}")
        self._read(range(_PAGES))
        self._volume.commit()
        scrub = self._job.run([paths.CLI, "volume", "scrub", _NAME, "--json"])
        if "error" in scrub:
            raise LauncherError(scrub["error"])
        if scrub["bad_stripes"] or scrub["healed_bytes"] > _MOST_HEALED_BYTES:
            raise BrokenPromiseError(f"the volume has more damage than one flipped bit: {scrub}")
        self._read(range(_PAGES))

    def _some_pages(self) -> range:
        first = self._chance.randrange(_PAGES)
        return range(first, min(_PAGES, first + self._chance.randint(1, _MOST_PAGES_AT_ONCE)))

    def _write(self, pages: range) -> None:
        contents = {page: self._chance.randbytes(_PAGE_BYTES) for page in pages}
        for page, content in contents.items():
            self._allowed[page].add(content)
        self._volume.write(pages.start * _PAGE_BYTES, b"".join(contents.values()))
        for page, content in contents.items():
            self._allowed[page] = {content}
        self._journal.count("work", "acknowledged_volume_writes")

    def _read(self, pages: range) -> None:
        data = self._volume.read(pages.start * _PAGE_BYTES, len(pages) * _PAGE_BYTES)
        for place, page in enumerate(pages):
            if data[place * _PAGE_BYTES : (place + 1) * _PAGE_BYTES] not in self._allowed[page]:
                raise BrokenPromiseError(f"page {page} of the volume is not its last write")
