"""The memory, descriptors and threads of long-lived processes, taken at rest after each round."""

import re
from collections.abc import Iterator
from pathlib import Path

from launcher.shell import capture
from launcher.toolchain.hadoop import java_program
from launcher.units import KIB, MIB

# What a floor may rise by. Pools of connections, threads and buffers fill by chance.
_ALLOWANCE = {"memory": 8 * MIB, "descriptors": 24, "threads": 12}
_ROUNDS_FOR_A_FLOOR = 3


class Resources:
    """Pools come and go, but a leak lifts the least value of several rounds."""

    def __init__(self) -> None:
        self.samples: dict[str, dict[str, list[int]]] = {}  # By process and resource.

    def sample(self, name: str, pid: int) -> None:
        process = Path(f"/proc/{pid}")
        is_java = (process / "exe").resolve().name == "java"
        now = {
            "memory": _live_heap(pid) if is_java else _resident(process),
            "descriptors": len(list((process / "fd").iterdir())),
            "threads": len(list((process / "task").iterdir())),
        }
        for resource, value in now.items():
            self.samples.setdefault(name, {}).setdefault(resource, []).append(value)

    def leaks(self) -> Iterator[str]:
        for name, resources in self.samples.items():
            for resource, values in resources.items():
                if rounds := min(_ROUNDS_FOR_A_FLOOR, len(values) // 2):
                    early, late = min(values[:rounds]), min(values[-rounds:])
                    if late > early + _ALLOWANCE[resource]:
                        yield f"the {resource} of {name} rose: {values}"


def _resident(process: Path) -> int:
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    return int(status["RssAnon"].split()[0]) * KIB


def _live_heap(pid: int) -> int:
    """What a full collection leaves. A JVM's resident size follows its limit, not its use."""
    histogram = capture(
        [java_program("jcmd"), "-J-XX:TieredStopAtLevel=1", str(pid), "GC.class_histogram"]
    )
    return int(re.findall(r"^Total\s+\d+\s+(\d+)", histogram, re.MULTILINE)[-1])
