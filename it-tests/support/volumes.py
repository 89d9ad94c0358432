"""Load on a volume, and checks of it that use none of the product's code."""

import random
import shutil
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from launcher.cluster.cluster import Cluster
from launcher.cluster.stripeline_services import Helper
from launcher.cluster.volumes import Volume, describe_volume
from launcher.units import KIB
from launcher.waiting import wait_for

_WRITERS = 3


class Load:
    """Writers with a third of the volume each, who read back as they go."""

    def __init__(self, volume: Volume) -> None:
        self.volume = volume
        self.model = bytearray(volume.size)
        self.writes = 0
        self._stop = threading.Event()
        self._writers = []

    @contextmanager
    def running(self) -> Iterator[None]:
        self._stop.clear()
        with ThreadPoolExecutor(_WRITERS) as pool:
            self._writers = [pool.submit(self._work, number) for number in range(_WRITERS)]
            try:
                yield
            finally:
                self._stop.set()
            for writer in self._writers:
                writer.result()

    def await_writes(self, count: int) -> None:
        goal = self.writes + count
        wait_for("writes", lambda: self.writes >= goal or any(w.done() for w in self._writers))

    def check(self) -> None:
        assert self.volume.read(0, self.volume.size) == self.model

    def _work(self, number: int) -> None:
        rng = random.Random(f"{number} {self.writes}")
        share = self.volume.size // _WRITERS
        while not self._stop.is_set():
            size = rng.choice([1, 512, 4 * KIB, rng.randrange(1, 200 * KIB)])
            offset = number * share + rng.randrange(share - size)
            if rng.random() < 0.3:
                assert self.volume.read(offset, size) == self.model[offset : offset + size]
                continue
            data = rng.randbytes(size)
            self.volume.write(offset, data)
            self.model[offset : offset + size] = data
            self.writes += 1


def lose_disk(helper: Helper) -> None:
    helper.process.kill()
    shutil.rmtree(helper.plain_dir)


def events(cluster: Cluster, name: str) -> float:
    running = (helper for helper in cluster.helpers if helper.process.is_awake())
    return sum(helper.metric("volume_events_total", event=name) for helper in running)


def _multiply(a: int, b: int) -> int:
    product = 0
    for bit in range(8):
        product ^= a * (b >> bit & 1)
        a = (a << 1) ^ (0x11D if a & 0x80 else 0)
    return product


@cache
def _divide_by(divisor: int) -> bytes:
    inverse = next(x for x in range(256) if _multiply(x, divisor) == 1)
    return bytes(_multiply(byte, inverse) for byte in range(256))


def check_parity_files(cluster: Cluster, name: str) -> None:
    """Each parity's file ends with a fresh encode, by Hadoop's Cauchy matrix, of the data files."""
    volume = describe_volume(cluster, name)
    data_units = int(volume["code"].split("-")[1])
    stripes = -(-volume["bytes"] // (volume["block_bytes"] * data_units))
    shard_bytes = -(-stripes // len(volume["groups"])) * volume["block_bytes"]
    for number, group in enumerate(volume["groups"]):
        folders = (cluster.service(helper).plain_dir / ".volumes" for helper in group["helpers"])
        files = (folder / f"{volume['id']}-{number}.shard" for folder in folders)
        shards = [file.read_bytes()[-shard_bytes:] for file in files]
        for parity in range(data_units, len(shards)):
            expected = 0
            for data in range(data_units):
                expected ^= int.from_bytes(shards[data].translate(_divide_by(parity ^ data)), "big")
            assert expected != 0
            assert int.from_bytes(shards[parity], "big") == expected, f"{number}: {parity}"
