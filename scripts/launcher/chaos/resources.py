"""The memory, descriptors and threads of long-lived processes, taken at rest after each round."""

import re
from collections.abc import Iterator
from pathlib import Path

from launcher.cluster.process import open_descriptors
from launcher.shell import capture
from launcher.toolchain.hadoop import java_program
from launcher.units import KIB, MIB

# What a floor may rise by. Pools of connections, threads and buffers fill by chance.
_ALLOWANCE = {"heap": 4 * MIB, "quiet_descriptors": 24, "threads": 12}
_ROUNDS_FOR_A_FLOOR = 3


class Resources:
    """Pools come and go, but a leak lifts the least value of several rounds."""

    def __init__(self, directory: Path) -> None:
        """It keeps the JVMs' counts of objects there, which show what leaks."""
        self._directory = directory
        self.samples: dict[str, dict[str, list[int]]] = {}  # By process and resource.

    def sample(self, name: str, pid: int, heap_bytes: int | None = None) -> None:
        """A native process that does not tell its heap is judged by its resident size."""
        process = Path(f"/proc/{pid}")
        if (process / "exe").resolve().name == "java":
            heap_bytes = self._live_heap(name, pid)
        now = {
            "heap": _resident(process) if heap_bytes is None else heap_bytes,
            "resident": _resident(process),
            "descriptors": open_descriptors(pid),
            "threads": len(list((process / "task").iterdir())),
        }
        for resource, value in now.items():
            self.note(name, resource, value)

    def sample_when_quiet(self, name: str, pid: int) -> None:
        """Once helpers' idle connections have lapsed. Until then, they follow the latest work."""
        self.note(name, "quiet_descriptors", open_descriptors(pid))

    def note(self, name: str, resource: str, value: int) -> None:
        """Only a resource with an allowance is judged."""
        self.samples.setdefault(name, {}).setdefault(resource, []).append(value)

    def can_judge(self) -> bool:
        return any(len(each.get("quiet_descriptors", [])) > 1 for each in self.samples.values())

    def leaks(self) -> Iterator[str]:
        for name, resources in self.samples.items():
            for resource, allowance in _ALLOWANCE.items():
                values = resources.get(resource, [])
                if rounds := min(_ROUNDS_FOR_A_FLOOR, len(values) // 2):
                    early, late = min(values[:rounds]), min(values[-rounds:])
                    if late > early + allowance:
                        yield f"the {resource} of {name} rose: {values}"

    def _live_heap(self, name: str, pid: int) -> int:
        """What a full collection leaves."""
        jcmd = [java_program("jcmd"), "-J-XX:TieredStopAtLevel=1"]
        histogram = capture([*jcmd, str(pid), "GC.class_histogram"])
        with (self._directory / f"{name}.objects").open("a") as file:
            file.write(histogram)
        return int(re.findall(r"^Total\s+\d+\s+(\d+)", histogram, re.MULTILINE)[-1])


def _resident(process: Path) -> int:
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    return int(status["RssAnon"].split()[0]) * KIB
