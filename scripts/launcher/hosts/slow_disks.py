"""Disks with the kernel's limits on bytes and on requests."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from launcher.errors import LauncherError
from launcher.hosts.loop_disks import mount_new_disk, unmount
from launcher.signals import uninterrupted

READ_AHEAD_KIB = 128  # The kernel's usual value. It sets the size of a plain reader's requests.

_CGROUP_V1 = Path("/sys/fs/cgroup/blkio")
_CGROUP_V2 = Path("/sys/fs/cgroup")


class SlowDisks:
    """Made by `slow_disks`. Each disk has these limits for reading, and again for writing."""

    def __init__(self, bytes_per_second: int, requests_per_second: int) -> None:
        self._limits = {"bps": bytes_per_second, "iops": requests_per_second}
        self._is_v1 = _CGROUP_V1.is_dir()
        self._cgroup = (_CGROUP_V1 if self._is_v1 else _CGROUP_V2) / f"stripeline-{os.getpid()}"
        self._mount_points: list[Path] = []

    def add(self, mount_point: Path, content: Path) -> None:
        """Mounts a new disk that holds a copy of the folder `content`, with none of it cached."""
        self._mount_points.append(mount_point)
        mount_new_disk(mount_point, content)
        number = mount_point.stat().st_dev
        device = f"{os.major(number)}:{os.minor(number)}"
        Path(f"/sys/dev/block/{device}/queue/read_ahead_kb").write_text(str(READ_AHEAD_KIB))
        try:
            self._limit(device)
        except OSError as error:
            raise LauncherError(f"slow disks need the kernel's I/O cgroup: {error}") from error

    def hold_to_limits(self, pid: int) -> None:
        """The limits bind only the processes named here, which share them."""
        (self._cgroup / "cgroup.procs").write_text(str(pid))

    def remove(self) -> None:
        """Only once those processes have ended."""
        with uninterrupted():
            for mount_point in self._mount_points:
                unmount(mount_point)
            if self._cgroup.exists():
                self._cgroup.rmdir()

    def _limit(self, device: str) -> None:
        self._cgroup.mkdir(exist_ok=True)
        for direction in ("read", "write"):
            for unit, limit in self._limits.items():
                if self._is_v1:
                    file, rule = f"blkio.throttle.{direction}_{unit}_device", str(limit)
                else:
                    file, rule = "io.max", f"{direction[0]}{unit}={limit}"
                (self._cgroup / file).write_text(f"{device} {rule}")


@contextmanager
def slow_disks(bytes_per_second: int, requests_per_second: int) -> Iterator[SlowDisks]:
    """No disks yet. Those that are added are removed afterwards."""
    disks = SlowDisks(bytes_per_second, requests_per_second)
    try:
        yield disks
    finally:
        disks.remove()
