"""A daemon that outlives the script that started it."""

import os
import select
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from launcher.errors import LauncherError
from launcher.shell import Command

_TAIL_LINES = 30
_STOP_SECONDS = 30
# As proc(5) numbers the fields of /proc/PID/stat.
_STATE_FIELD = 3
_PARENT_FIELD = 4
_START_TIME_FIELD = 22


class Log:
    """The part of a log file written since this object was made."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._start = file.stat().st_size if file.exists() else 0

    def text(self) -> str:
        with self._file.open("rb") as log:
            log.seek(self._start)
            return log.read().decode(errors="replace")

    def tail(self) -> str:
        return "\n".join(self.text().splitlines()[-_TAIL_LINES:])


class Process:
    """Runs in `directory`, which keeps its log and its identity.

    The identity is the pid, start time and boot, so a reused pid is never signalled.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.log_file = directory / f"{directory.name}.log"
        self._identity_file = directory / "pid"
        self._child: subprocess.Popen[bytes] | None = None

    def start(self, command: Command, env: Mapping[str, str]) -> None:
        with self.log_file.open("ab") as log:
            self._child = subprocess.Popen(
                command,
                cwd=self.directory,
                env={**os.environ, **env},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._identity_file.write_text(_identity(self._child.pid))

    @property
    def pid(self) -> int:
        """Of the latest start."""
        return int(self._identity_file.read_text().split()[0])

    def is_running(self) -> bool:
        return not self.wait(timeout_seconds=0)

    def is_awake(self) -> bool:
        """Running, and not frozen by SIGSTOP."""
        return self.is_running() and not is_frozen(self.pid)

    def exit_code(self) -> int | None:
        """Known only to the object that started the process, once that has ended."""
        return self._child.poll() if self._child else None

    def send(self, number: signal.Signals) -> None:
        with self._handle() as handle, suppress(ProcessLookupError):
            if handle is not None:
                signal.pidfd_send_signal(handle, number)

    def wait(self, timeout_seconds: float) -> bool:
        """Whether the process has ended, with all its threads, within the time."""
        with self._handle() as handle:
            if handle is not None and not select.select([handle], [], [], timeout_seconds)[0]:
                return False
        self.exit_code()  # Reaps our own child.
        return True

    def kill(self) -> None:
        self.send(signal.SIGKILL)
        if not self.wait(_STOP_SECONDS):
            raise LauncherError(f"{self.directory.name} (pid {self.pid}) survived SIGKILL")

    @contextmanager
    def _handle(self) -> Iterator[int | None]:
        """A pidfd for exactly the process that was started, or None if that is gone."""
        try:
            handle = os.pidfd_open(self.pid)
        except (OSError, IndexError, ValueError):
            yield None
            return
        try:
            yield handle if _identity(self.pid) == self._identity_file.read_text() else None
        finally:
            os.close(handle)


def stop_all(processes: list[Process]) -> None:
    """Sends SIGTERM to all at once, and SIGKILL to those that ignore it."""
    for process in processes:
        process.send(signal.SIGTERM)
        process.send(signal.SIGCONT)
    for process in processes:
        if not process.wait(_STOP_SECONDS):
            process.kill()


def is_frozen(pid: int) -> bool:
    return _stat_field(pid, _STATE_FIELD) == "T"


def open_descriptors(pid: int) -> int:
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


def children_of(parent: int) -> list[int]:
    pids = (int(entry.name) for entry in Path("/proc").iterdir() if entry.name.isdecimal())
    return [pid for pid in pids if _stat_field(pid, _PARENT_FIELD) == str(parent)]


def _identity(pid: int) -> str:
    boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    return f"{pid} {_stat_field(pid, _START_TIME_FIELD)} {boot}"


def _stat_field(pid: int, number: int) -> str | None:
    try:
        stat = Path(f"/proc/{pid}/stat").read_text(errors="replace")
    except (FileNotFoundError, ProcessLookupError):
        return None
    # Field 2 is the program's name, which may itself hold spaces and brackets.
    return stat.rpartition(")")[2].split()[number - 3]
