"""What a run cost, from the kernel's counters."""

import resource
import time
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from pathlib import Path

from launcher.cluster.process import children_of
from launcher.cluster.service import Service
from launcher.hosts.network import Network

_SECTOR_BYTES = 512


@dataclass(frozen=True)
class Usage:
    network_bytes: int
    cross_rack_bytes: int
    disk_bytes: int  # Read from or bound for a device. Reads from the page cache do not count.
    cpu_seconds: float

    def __sub__(self, earlier: "Usage") -> "Usage":
        return Usage(*(a - b for a, b in zip(astuple(self), astuple(earlier), strict=True)))


class Meter:
    """Counts the whole network, some daemons with their children, and programs run to their end."""

    def __init__(
        self,
        network: Network,
        services: Iterable[Service] = (),
        *,
        counts_programs: bool = True,
        clients: Iterable[int] = (),
    ) -> None:
        self._network = network
        self._counts_programs = counts_programs
        daemons = [service.process.pid for service in services] + list(clients)
        self._pids = daemons + [child for pid in daemons for child in children_of(pid)]

    def read(self) -> Usage:
        """Totals so far. Only the difference of two readings has a meaning."""
        disk_bytes, ended_seconds = _ended_programs() if self._counts_programs else (0, 0)
        return Usage(
            *self._network.traffic(),
            disk_bytes + sum(map(_disk_bytes, self._pids)),
            ended_seconds + sum(map(cpu_seconds, self._pids)),
        )


def _ended_programs() -> tuple[int, float]:
    """Their disk bytes and CPU seconds."""
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (ended.ru_inblock + ended.ru_oublock) * _SECTOR_BYTES, ended.ru_utime + ended.ru_stime


def cpu_seconds(pid: int) -> float:
    # The id that clock_getcpuclockid gives. It counts nanoseconds, where /proc counts 10 ms ticks.
    return time.clock_gettime(~pid << 3 | 2)


def _disk_bytes(pid: int) -> int:
    fields = dict(line.split(": ") for line in Path(f"/proc/{pid}/io").read_text().splitlines())
    return int(fields["read_bytes"]) + int(fields["write_bytes"])
