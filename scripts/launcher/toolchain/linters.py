"""The format and lint checks for C++, shell and Python. Maven runs those for Java."""

import json
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from launcher import paths
from launcher.errors import LauncherError
from launcher.shell import capture, run, say
from launcher.toolchain.build import cpu_count
from launcher.toolchain.packages import clang_tidy
from launcher.toolchain.python_tools import python_tool

_CPP_FOLDERS = ("native", "helper", "coordinator", "it-tests", "fuzz")


def check_cpp_format() -> None:
    run(
        [
            "clang-format",
            "--dry-run",
            "--Werror",
            *_cpp_files("*.cc"),
            *_cpp_files("*.h"),
            *paths.ROOT.glob("docs/examples/*.c"),
        ]
    )


def check_shell() -> None:
    candidates = [
        *paths.ROOT.glob("scripts/*"),
        *paths.ROOT.glob("scripts/**/*.sh"),
        *paths.ROOT.glob("deploy/**/*.sh"),
    ]
    run(["shellcheck", paths.ROOT / ".ci/run", *(file for file in candidates if file.is_file())])


def check_python() -> None:
    run([*python_tool("ruff"), "check"])
    run([*python_tool("ruff"), "format", "--check"])
    run(python_tool("mypy"))


@dataclass(frozen=True)
class _Unit:
    """What one run of the compiler takes: a source, or a batch of them."""

    file: Path
    object_file: Path
    sources: frozenset[Path]


def run_clang_tidy() -> None:
    """Needs a finished build. Passes over a unit that was clean and has not been compiled since."""
    sources = set(_cpp_files("*.cc"))
    units = [unit for unit in _units() if unit.sources & sources]
    if unbuilt := sources.difference(*(unit.sources for unit in units)):
        raise LauncherError(f"no target builds {', '.join(map(str, sorted(unbuilt)))}")
    pool = ThreadPoolExecutor(cpu_count())
    try:
        clean = list(pool.map(_is_tidy, sorted(units, key=lambda unit: -len(unit.sources))))
    finally:
        pool.shutdown(cancel_futures=True)
    if not all(clean):
        raise LauncherError(f"clang-tidy objects to {clean.count(False)} of {len(units)} units")


def _is_tidy(unit: _Unit) -> bool:
    # Ninja makes the object again whenever a source, a header of it or a flag changes.
    stamp = unit.object_file.with_suffix(".tidy")
    settings = paths.ROOT / ".clang-tidy"
    inputs = (*unit.sources, unit.object_file, settings)
    if stamp.exists() and all(file.stat().st_mtime < stamp.stat().st_mtime for file in inputs):
        return True
    say(f"clang-tidy {unit.file.relative_to(paths.ROOT)}")
    options = ["--quiet", f"--config-file={settings}", "--extra-arg=-Wno-unknown-warning-option"]
    try:
        capture([clang_tidy(), "-p", paths.NATIVE_BUILD, *options, unit.file])
    except LauncherError as error:
        say(str(error))
        return False
    stamp.touch()
    return True


def _units() -> list[_Unit]:
    units = {}
    for entry in json.loads((paths.NATIVE_BUILD / "compile_commands.json").read_text()):
        file, words = Path(entry["file"]), shlex.split(entry["command"])
        batch = re.findall(r'^#include "(.+\.cc)"$', file.read_text(), re.MULTILINE)
        object_file = Path(entry["directory"], words[words.index("-o") + 1])
        units[file] = _Unit(file, object_file, frozenset(map(Path, batch or [file])))
    return list(units.values())


def _cpp_files(pattern: str) -> list[Path]:
    return sorted(file for folder in _CPP_FOLDERS for file in (paths.ROOT / folder).rglob(pattern))
