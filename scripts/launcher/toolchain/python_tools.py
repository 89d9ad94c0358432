"""Ruff, mypy and pytest, at the versions in requirements.txt, in build/venv."""

import shutil
import sys
from pathlib import Path

from launcher import paths
from launcher.shell import exclusive, run, say

_VENV = paths.BUILD / "venv"
_REQUIREMENTS = Path(__file__).with_name("requirements.txt")


def python_tool(name: str) -> list[str | Path]:
    """The command that runs a tool, which is installed first if need be."""
    python = _VENV / "bin/python"
    installed = _VENV / _REQUIREMENTS.name
    with exclusive(paths.BUILD / "venv.lock"):
        if not (installed.exists() and installed.read_text() == _REQUIREMENTS.read_text()):
            say("Installing Ruff, mypy and pytest")
            run([sys.executable, "-m", "venv", "--clear", _VENV])
            pip_options = ["--quiet", "--disable-pip-version-check"]
            run([python, "-m", "pip", "install", *pip_options, "-r", _REQUIREMENTS])
            shutil.copy(_REQUIREMENTS, installed)
    return [python, "-m", name]
