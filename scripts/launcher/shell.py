"""Runs programs that end by themselves. Standard output is left free for a script's result."""

import fcntl
import shlex
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from launcher import paths
from launcher.errors import LauncherError

Command = Sequence[str | Path]

_LONGEST_COMMAND_SHOWN = 200


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run(command: Command, *, to_stdout: bool = False) -> None:
    """Runs `command` at the top of the source tree, showing its output as it comes."""
    output = None if to_stdout else sys.stderr
    with subprocess.Popen(
        command, cwd=paths.ROOT, stdin=subprocess.DEVNULL, stdout=output
    ) as child:
        try:
            code = child.wait()
        except KeyboardInterrupt:
            # It may have clusters of its own to stop.
            child.terminate()
            child.wait()
            raise
    if code != 0:
        raise LauncherError(f"`{_shortened(command)}` exited with {code}")


def capture(
    command: Command,
    *,
    cwd: Path = paths.ROOT,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    timeout_seconds: float = 900,
) -> str:
    """Returns the standard output of `command`. If it fails, the error holds all it printed."""
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            env=env,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=timeout_seconds,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise LauncherError(f"`{_shortened(command)}` ran for {timeout_seconds:g} s") from None
    if done.returncode != 0:
        output = (done.stdout + done.stderr).rstrip()
        raise LauncherError(f"`{_shortened(command)}` exited with {done.returncode}:\n{output}")
    return done.stdout


@contextmanager
def exclusive(lock_file: Path) -> Iterator[None]:
    """Waits until no other script holds `lock_file`, and holds it."""
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    with lock_file.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _shortened(command: Command) -> str:
    text = shlex.join(map(str, command))
    half = _LONGEST_COMMAND_SHOWN // 2
    return text if len(text) <= _LONGEST_COMMAND_SHOWN else f"{text[:half]} ... {text[-half:]}"
