"""An existing installation of Quantcast QFS, which QFS_HOME names. No registry carries one."""

import os
from functools import cache
from pathlib import Path

from launcher.errors import LauncherError

NO_QFS = "QFS_HOME is not set; point it at an installation or a build folder of Quantcast QFS"

_FOLDERS = ("bin", "bin/tools", "src/cc/meta", "src/cc/chunk", "src/cc/tools")


def has_qfs() -> bool:
    return bool(os.environ.get("QFS_HOME"))


@cache
def qfs_program(name: str) -> Path:
    if not has_qfs():
        raise LauncherError(NO_QFS)
    home = Path(os.environ["QFS_HOME"]).resolve()
    for folder in _FOLDERS:
        if (program := home / folder / name).is_file():
            return program
    raise LauncherError(f"QFS_HOME is {home}, which has no {name} in {', '.join(_FOLDERS)}")
