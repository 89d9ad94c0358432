"""Runs `stripeline status --watch` as a user would, and reads what it shows."""

import os
import pty
import re
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from launcher import paths
from launcher.cluster.cluster import Cluster
from launcher.waiting import wait_for

_EXIT_SECONDS = 60


class Watcher:
    def __init__(self, process: subprocess.Popen[bytes], progress: int) -> None:
        self._process = process
        self._progress = progress
        self._shown = b""

    def shown(self) -> str:
        # A terminal that nobody holds any more fails to be read, as does an empty one.
        with suppress(OSError):
            while more := os.read(self._progress, 4096):
                self._shown += more
        return self._shown.decode()

    def await_shown(self, pattern: str) -> re.Match[str]:
        try:
            return wait_for(f"status to show {pattern}", lambda: re.search(pattern, self.shown()))
        finally:
            print(f"status showed {self.shown()!r}")

    def interrupt(self) -> None:
        self._process.send_signal(signal.SIGINT)

    def await_end(self) -> tuple[int, bytes]:
        """The exit status, and what went to the stream that does not show progress."""
        out, errors = self._process.communicate(timeout=_EXIT_SECONDS)
        return self._process.returncode, out or errors or b""


@contextmanager
def watching(cluster: Cluster, *, json: bool = False, terminal: bool = False) -> Iterator[Watcher]:
    reader, writer = pty.openpty() if terminal else os.pipe()
    os.set_blocking(reader, False)
    with subprocess.Popen(
        [paths.CLI, "status", "--watch", *(["--json"] if json else [])],
        env={**cluster.coordinator.cli_environment(), "TERM": "xterm"},
        stdout=subprocess.PIPE if json else writer,
        stderr=writer if json else subprocess.PIPE,
    ) as process:
        os.close(writer)
        try:
            yield Watcher(process, reader)
        finally:
            process.kill()
            os.close(reader)
