"""The packages, and a folder to try them in."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from launcher import paths
from launcher.package import toolchain
from launcher.shell import run


@pytest.fixture(scope="session")
def built() -> dict[str, Path]:
    """By suffix."""
    if os.environ.get("STRIPELINE_SKIP_BUILD") != "1":
        if not toolchain.installer():
            pytest.skip("scripts/package needs micromamba")
        run([paths.ROOT / "scripts/package"])
    if not paths.DIST.exists():
        pytest.skip("run scripts/package first")
    return {file.suffix: file for file in paths.DIST.iterdir()}


@pytest.fixture
def folder() -> Iterator[Path]:
    """Unlike pytest's, other users can enter it."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)
