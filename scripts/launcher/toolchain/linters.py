"""The format and lint checks for C++, shell and Python. Maven runs those for Java."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from launcher import paths
from launcher.errors import LauncherError
from launcher.shell import capture, run, say
from launcher.toolchain.build import cpu_count
from launcher.toolchain.packages import clang_tidy
from launcher.toolchain.python_tools import python_tool

_CPP_FOLDERS = ("native", "helper", "coordinator", "it-tests")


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
    candidates = [*paths.ROOT.glob("scripts/*"), *paths.ROOT.glob("scripts/**/*.sh")]
    run(["shellcheck", paths.ROOT / ".ci/run", *(file for file in candidates if file.is_file())])


def check_python() -> None:
    run([*python_tool("ruff"), "check"])
    run([*python_tool("ruff"), "format", "--check"])
    run(python_tool("mypy"))


def run_clang_tidy() -> None:
    """Needs a finished build. Passes over a file that was clean and has not been compiled since."""
    objects = _object_files()
    sources = _cpp_files("*.cc")
    if unbuilt := [str(source) for source in sources if source not in objects]:
        raise LauncherError(f"no target builds {', '.join(unbuilt)}")
    pool = ThreadPoolExecutor(cpu_count())
    try:
        clean = list(pool.map(lambda source: _is_tidy(source, objects[source]), sources))
    finally:
        pool.shutdown(cancel_futures=True)
    if not all(clean):
        raise LauncherError(f"clang-tidy objects to {clean.count(False)} of {len(sources)} files")


def _is_tidy(source: Path, object_file: Path) -> bool:
    # Ninja makes the object again whenever the source, a header of it or a flag changes.
    stamp = object_file.with_suffix(".tidy")
    inputs = (source, object_file, paths.ROOT / ".clang-tidy")
    if stamp.exists() and all(file.stat().st_mtime < stamp.stat().st_mtime for file in inputs):
        return True
    say(f"clang-tidy {source.relative_to(paths.ROOT)}")
    options = ["--quiet", "--extra-arg=-Wno-unknown-warning-option"]
    try:
        capture([clang_tidy(), "-p", paths.NATIVE_BUILD, *options, source])
    except LauncherError as error:
        say(str(error))
        return False
    stamp.touch()
    return True


def _object_files() -> dict[Path, Path]:
    objects = {}
    for entry in json.loads((paths.NATIVE_BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        objects[Path(entry["file"])] = Path(entry["directory"], words[words.index("-o") + 1])
    return objects


def _cpp_files(pattern: str) -> list[Path]:
    return sorted(file for folder in _CPP_FOLDERS for file in (paths.ROOT / folder).rglob(pattern))
