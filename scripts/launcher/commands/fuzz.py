"""Fuzzes Stripeline's parsers. Runs every fuzzer, or only the named ones, one after the other."""

import os
import re
import subprocess
import tempfile
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Iterable
from pathlib import Path

from launcher.commands.arguments import count_up_to
from launcher.errors import LauncherError
from launcher.shell import Command, say
from launcher.toolchain.fuzzers import FUZZ_BUILD, FUZZERS, SOURCES

DEFAULT_SECONDS = 600

_MOST_SECONDS = 7 * 24 * 3600
_LOG_LINES_SHOWN = 60
_OPTIONS = (
    "-max_len=4096",
    "-len_control=0",
    "-timeout=30",
    "-rss_limit_mb=2048",
    "-print_final_stats=1",
    "-print_funcs=0",
)


def main(arguments: list[str]) -> int:
    listing = "\n".join(f"  {name:<8}{fuzzer.summary}" for name, fuzzer in FUZZERS.items())
    parser = ArgumentParser(
        prog="scripts/fuzz",
        description=__doc__,
        epilog=f"fuzzers:\n{listing}\n\nExits with 0 if all are clean, 1 if not, 2 on wrong usage.",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", metavar="NAME", nargs="*")
    parser.add_argument(
        "--seconds",
        metavar="N",
        type=count_up_to(_MOST_SECONDS),
        default=DEFAULT_SECONDS,
        help=f"how long each runs (default {DEFAULT_SECONDS})",
    )
    options = parser.parse_intermixed_args(arguments)
    if unknown := [name for name in options.names if name not in FUZZERS]:
        parser.error(f"there is no fuzzer {unknown[0]}; choose from {', '.join(FUZZERS)}")
    fuzz(options.seconds, options.names or FUZZERS)
    return 0


def fuzz(seconds: int, names: Iterable[str] = FUZZERS) -> None:
    """Runs each for `seconds`, even after one has failed. Raises LauncherError if any did."""
    if failed := [name for name in names if not _is_clean(name, seconds)]:
        raise LauncherError(f"fuzzing failed: {', '.join(failed)}")


def _is_clean(name: str, seconds: int) -> bool:
    folder = FUZZ_BUILD / "runs" / name
    corpus, seeds, failures = (folder / part for part in ("corpus", "seeds", "failures"))
    for each in (corpus, seeds, failures):
        each.mkdir(parents=True, exist_ok=True)
    kept = SOURCES / "kept" / name
    command = [
        *FUZZERS[name].prepare(seeds),
        *_OPTIONS,
        f"-max_total_time={seconds}",
        f"-artifact_prefix={failures}/",
        corpus,
        seeds,
        *([kept] if kept.exists() else []),
    ]
    say(f"Fuzzing {name} for {seconds} s. Its log is {folder / 'log'}")
    code = _run_logged(command, folder / "log")
    log = (folder / "log").read_text(errors="replace")
    is_clean = code == 0 and re.search(r"^Done \d+ runs", log, re.MULTILINE) is not None
    if not is_clean:
        say("\n".join(log.splitlines()[-_LOG_LINES_SHOWN:]))
    print(f"{'ok' if is_clean else 'FAILED':<8}{name:<8}{_describe(log)}", flush=True)
    return is_clean


def _run_logged(command: Command, log: Path) -> int:
    with log.open("w") as output, tempfile.TemporaryDirectory() as scratch:
        return subprocess.run(
            command,
            cwd=scratch,
            env={"UBSAN_OPTIONS": "print_stacktrace=1", **os.environ, "TMPDIR": scratch},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            check=False,
        ).returncode


def _describe(log: str) -> str:
    runs = re.findall(r"stat::number_of_executed_units: (\d+)", log) or ["0"]
    edges = re.findall(r"^#\d+\s.* cov: (\d+)", log, re.MULTILINE) or ["0"]
    details = re.findall(r"^parser (.*)", log, re.MULTILINE)
    details += [f"the input is kept in {path}" for path in re.findall(r"written to (/.*)", log)[:1]]
    summary = f"{int(runs[-1]):,} runs, {int(edges[-1]):,} edges covered"
    return "\n        ".join([summary, *details])
