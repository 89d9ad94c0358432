"""A stock HDFS client that reads at a fixed rate, and how long its reads took."""

import re
from pathlib import Path
from statistics import quantiles

from launcher.cluster.hadoop_conf import jvm_properties
from launcher.cluster.layout import Layout
from launcher.cluster.service import Service
from launcher.cluster.spec import Settings
from launcher.shell import Command
from launcher.toolchain.hadoop import FULL_SPEED_JVM, Hadoop
from launcher.waiting import wait_for

READ_BYTES = 64 * 1024
READS_PER_SECOND = 12

_WARM_UP_READS = 4 * READS_PER_SECOND
_PROGRAM = Path(__file__).with_name("RandomReader.java")
_READ_LINE = re.compile(r"^read (\d+) (\d+) (\d+)\n", re.MULTILINE)


class ReadingClient(Service):
    def __init__(self, layout: Layout, path: str) -> None:
        super().__init__(layout, "client", layout.master)
        self._path = path

    def configure(self, overrides: Settings) -> Command:
        conf = self.layout.client_conf
        java = [*Hadoop(self.layout.spec.hadoop).java(conf), *FULL_SPEED_JVM, *jvm_properties(conf)]
        return [*java, _PROGRAM, self._path, str(READ_BYTES), str(READS_PER_SECOND)]

    def await_warm(self) -> None:
        wait_for("the client to warm up", lambda: len(self._reads()) >= _WARM_UP_READS)

    def latencies(self, start: float, end: float) -> dict[str, float]:
        """Of the reads that were due between these times, once all of them have ended."""
        wait_for("the client's reads to end", lambda: self._reads()[-1][0] > end)
        millis = [1000 * (ended - due) for due, ended in self._reads() if start <= due <= end]
        percentiles = quantiles(millis, n=100, method="inclusive")
        iops = len(millis) / (end - start)
        return {"p50_ms": percentiles[49], "p99_ms": percentiles[98], "iops": iops}

    def _reads(self) -> list[tuple[float, float]]:
        """When each was due and when it ended, up to the first that is still running."""
        self.check_running()
        lines = _READ_LINE.findall(self.process.log_file.read_text())
        ended = {int(number): (int(due) / 1000, int(end) / 1000) for number, due, end in lines}
        first_running = min(set(range(len(ended) + 1)) - set(ended))
        return [ended[number] for number in range(first_running)]
