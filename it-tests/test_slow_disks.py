"""The benchmarks' disks do what their figures assume, and leave nothing behind."""

import os
import subprocess
import time
from pathlib import Path

import pytest

from launcher.hosts.slow_disks import SlowDisks, slow_disks
from launcher.shell import capture
from launcher.units import KIB, MIB

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not Path("/sys/fs/cgroup/blkio").is_dir(),
    reason="slow disks need root and the kernel's I/O cgroup",
)

_BYTES_PER_SECOND = 4 * MIB
_REQUESTS_PER_SECOND = 50


def _seconds_to_read(disks: SlowDisks, file: Path, requests: int, size: int) -> float:
    read = ["dd", f"if={file}", "of=/dev/null", "iflag=direct", f"bs={size}", f"count={requests}"]
    with subprocess.Popen(
        ["sh", "-c", 'read -r _; exec "$@"', "sh", *read], stdin=subprocess.PIPE
    ) as reader:
        disks.hold_to_limits(reader.pid)
        start = time.monotonic()
        reader.communicate(b"\n")
    assert reader.returncode == 0
    return time.monotonic() - start


def test_both_limits_hold_and_an_interrupt_removes_the_disk(tmp_path: Path) -> None:
    content, mount_point = tmp_path / "content", tmp_path / "disk"
    content.mkdir()
    (content / "file").write_bytes(os.urandom(_BYTES_PER_SECOND))

    def read_and_interrupt() -> None:
        with slow_disks(_BYTES_PER_SECOND, _REQUESTS_PER_SECOND) as disks:
            disks.add(mount_point, content)
            # Each is a second's worth. A busy machine can only make it longer.
            assert _seconds_to_read(disks, mount_point / "file", 8, 512 * KIB) > 0.7
            assert _seconds_to_read(disks, mount_point / "file", 50, 4 * KIB) > 0.7
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        read_and_interrupt()
    assert not os.path.ismount(mount_point)
    assert str(tmp_path) not in capture(["losetup", "--list"])
    assert not list(Path("/sys/fs/cgroup/blkio").glob(f"stripeline-{os.getpid()}"))
