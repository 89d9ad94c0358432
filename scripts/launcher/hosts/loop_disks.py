"""File systems on loop devices."""

import os
import subprocess
from pathlib import Path

from launcher.shell import capture

_IMAGE_SIZE = "2g"  # Sparse.
# Nothing is left for the kernel to initialise in the background.
_MKFS = ("mkfs.ext4", "-q", "-b4096", "-N4096", "-Elazy_itable_init=0,lazy_journal_init=0")


def mount_new_disk(mount_point: Path, content: Path | None = None) -> None:
    """It holds a copy of the folder `content`, with none of it cached. Its image lies beside it."""
    mount_point.mkdir(parents=True)
    image = mount_point.with_suffix(".image")
    capture([*_MKFS, *(["-d", str(content)] if content else []), image, _IMAGE_SIZE])
    # The kernel frees a loop device that `mount` made as soon as it is unmounted.
    capture(["mount", "-o", "loop,noatime", image, mount_point])


def unmount(mount_point: Path) -> None:
    if os.path.ismount(mount_point):
        subprocess.run(["umount", "--lazy", mount_point], check=False)
