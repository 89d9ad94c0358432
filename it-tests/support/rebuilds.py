"""Runs `stripeline rebuild`."""

import subprocess
from collections.abc import Mapping
from pathlib import Path

from launcher import paths


def rebuild(out: Path, inputs: Mapping[int, Path], *options: object) -> subprocess.CompletedProcess:
    words = [f"{index}={file}" for index, file in inputs.items()]
    command = [paths.CLI, "rebuild", "--out", out, *map(str, options), *words]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
