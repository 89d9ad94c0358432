"""Builds, lints and tests. Runs every stage, or only the named ones, even after one has failed."""

import os
import subprocess
import time
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from launcher import paths
from launcher.commands.fuzz import fuzz
from launcher.errors import LauncherError
from launcher.shell import run, say
from launcher.toolchain import linters
from launcher.toolchain.build import (
    build_everything,
    build_sanitized,
    build_thread_sanitized,
    cpu_count,
    install_packages,
)
from launcher.toolchain.hadoop import DEFAULT_VERSION, OTHER_VERSIONS
from launcher.toolchain.python_tools import python_tool

_TIDY = "tidy"
_FUZZ_SECONDS = 30
_THREADED = "base wire store qfs relay volume reads volume_client cli helper coordinator"
_THREADED_TESTS = [f"{name}_test" for name in _THREADED.split()]
_ON_ONE_THREAD = "VolumeModelTest.*"


@dataclass(frozen=True)
class Stage:
    name: str
    summary: str
    run: Callable[[], None]
    needs_build: bool = True
    only_in_full: bool = False


def main(arguments: list[str]) -> int:
    listing = "\n".join(
        f"  {stage.name:<14}{stage.summary}{' (--full)' * stage.only_in_full}"
        for stage in _stages(with_slow_tests=False)
    )
    parser = ArgumentParser(
        prog="scripts/test",
        description=__doc__,
        epilog=f"stages:\n{listing}",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("stages", metavar="STAGE", nargs="*")
    parser.add_argument(
        "--full", action="store_true", help="add the other Hadoop versions, slow tests, sanitizers"
    )
    options = parser.parse_args(arguments)
    known = {stage.name: stage for stage in _stages(with_slow_tests=options.full)}
    if unknown := [name for name in options.stages if name not in known]:
        parser.error(f"there is no stage {unknown[0]}; choose from {', '.join(known)}")
    chosen = [known[name] for name in options.stages] or [
        stage for stage in known.values() if options.full or not stage.only_in_full
    ]

    if any(stage.needs_build for stage in chosen):
        build_everything()
    else:
        install_packages()
    names = [stage.name for stage in chosen]
    before_tidy = names.index(_TIDY) if _TIDY in names else 0
    with _tidying_in_idle_time() if before_tidy else nullcontext():
        outcomes = [(stage, *_run_stage(stage)) for stage in chosen[:before_tidy]]
    outcomes += [(stage, *_run_stage(stage)) for stage in chosen[before_tidy:]]
    say("")
    for stage, passed, seconds in outcomes:
        say(f"{'ok' if passed else 'FAILED':<8}{stage.name:<14}{seconds:5.0f} s")
    return 0 if all(passed for _, passed, _ in outcomes) else 1


def _stages(with_slow_tests: bool) -> Iterator[Stage]:
    yield Stage("format", "clang-format", linters.check_cpp_format, needs_build=False)
    yield Stage("shell", "ShellCheck", linters.check_shell, needs_build=False)
    yield Stage("python", "Ruff and mypy", linters.check_python, needs_build=False)
    yield Stage("native", "the C++ tests", partial(_ctest, paths.NATIVE_BUILD))
    yield Stage(
        "java",
        "Spotless, Error Prone and the Java tests",
        partial(_maven, "verify", *([] if with_slow_tests else ["-DexcludedGroups=thorough"])),
    )
    yield Stage(
        "it",
        f"it-tests/ on Hadoop {DEFAULT_VERSION}",
        partial(_pytest, *(["--full"] if with_slow_tests else ["-m", "not thorough"])),
    )
    for version in OTHER_VERSIONS:
        yield Stage(
            f"it-{version}",
            f"those of it-tests/ that run HDFS, on Hadoop {version}",
            partial(_pytest, f"--hadoop={version}", "-m", "hadoop"),
            only_in_full=True,
        )
    # Plain `mvn verify` runs on the oldest Hadoop, which the shipped jar is compiled against.
    for version in sorted((DEFAULT_VERSION, *OTHER_VERSIONS))[1:]:
        yield Stage(
            f"java-{version}",
            f"the Java tests on Hadoop {version}",
            partial(_maven, "verify", f"-Dhadoop.version={version}"),
            only_in_full=True,
        )
    yield Stage(_TIDY, "clang-tidy", linters.run_clang_tidy)
    yield Stage(
        "sanitize",
        "the C++ tests under AddressSanitizer and UBSan",
        _sanitize,
        needs_build=False,
        only_in_full=True,
    )
    yield Stage(
        "threads",
        "the C++ tests that start threads, under ThreadSanitizer",
        _sanitize_threads,
        needs_build=False,
        only_in_full=True,
    )
    yield Stage(
        "fuzz",
        f"each fuzzer for {_FUZZ_SECONDS} s",
        partial(fuzz, _FUZZ_SECONDS),
        needs_build=False,
        only_in_full=True,
    )


@contextmanager
def _tidying_in_idle_time() -> Iterator[None]:
    """Tests mostly wait. The stage itself then checks only the files that have not passed."""
    with subprocess.Popen(
        ["chrt", "--idle", "0", paths.ROOT / "scripts/test", _TIDY],
        env={**os.environ, "STRIPELINE_SKIP_BUILD": "1"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as child:
        try:
            yield
        finally:
            child.terminate()


def _run_stage(stage: Stage) -> tuple[bool, float]:
    say(f"\n== {stage.name}: {stage.summary}")
    started = time.monotonic()
    try:
        stage.run()
    except LauncherError as error:
        say(f"error: {error}")
        return False, time.monotonic() - started
    return True, time.monotonic() - started


def _ctest(build_dir: Path, runner: Sequence[str] = (), choice: Sequence[str] = ()) -> None:
    options = ["--output-on-failure", "--no-tests=error", "--parallel", str(cpu_count())]
    run([*runner, "ctest", "--test-dir", build_dir, *options, *choice], to_stdout=True)


def _maven(*arguments: str) -> None:
    run(["mvn", "-B", "--no-transfer-progress", *arguments], to_stdout=True)


def _pytest(*arguments: str) -> None:
    run([*python_tool("pytest"), "-v", *arguments], to_stdout=True)


def _sanitize() -> None:
    build_sanitized()
    _ctest(paths.SANITIZE_BUILD)


def _sanitize_threads() -> None:
    build_thread_sanitized(_THREADED_TESTS)
    options = f"suppressions={paths.ROOT / 'cmake/thread-sanitizer.supp'}"
    runner = ["env", f"TSAN_OPTIONS={options}", f"GTEST_FILTER=-{_ON_ONE_THREAD}"]
    # The sanitizer cannot lay out its memory among the random addresses of newer kernels.
    runner += ["setarch", "--addr-no-randomize"]
    _ctest(paths.THREAD_SANITIZE_BUILD, runner, ["-R", f"^({'|'.join(_THREADED_TESTS)})$"])
