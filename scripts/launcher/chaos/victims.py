"""The processes that a campaign may kill or freeze: daemons, clients and jobs."""

import json
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from typing import IO, Any, Generic, Protocol, TypeVar

from launcher.cluster.scripted_client import ScriptedClient
from launcher.cluster.service import Service
from launcher.errors import BrokenPromiseError, LauncherError
from launcher.shell import Command
from launcher.waiting import wait_for

_Program = TypeVar("_Program", bound=ScriptedClient)


class Victim(Protocol):
    def pid(self) -> int | None:
        """None while it does not run."""

    def send(self, number: signal.Signals) -> None: ...

    def kill(self) -> None: ...

    def revive(self) -> None: ...

    def has_died_unasked(self) -> bool: ...


class Daemon:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._lock = threading.Lock()
        self._is_killed = False

    def pid(self) -> int | None:
        process = self._service.process
        return process.pid if process.is_running() else None

    def send(self, number: signal.Signals) -> None:
        self._service.process.send(number)

    def kill(self) -> None:
        with self._lock:
            self._is_killed = True
            self._service.process.kill()

    def revive(self, env: Mapping[str, str] | None = None) -> None:
        """Waits for this process alone, since others may be under a fault."""
        service = self._service
        with self._lock:
            service.launch(env=env)
            self._is_killed = False

        def is_ready() -> bool:
            service.check_running()
            return service.has_logged(service.ready_line)

        wait_for(f"{service.name} to start", is_ready, poll_seconds=0.25)

    def has_died_unasked(self) -> bool:
        with self._lock:
            return not self._is_killed and self.pid() is None


class _Child:
    """A process of the campaign's own. Its workload starts the next one."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None
        self._killed: subprocess.Popen[str] | None = None

    def pid(self) -> int | None:
        process = self._process
        return process.pid if process and process.poll() is None else None

    def send(self, number: signal.Signals) -> None:
        if process := self._process:
            process.send_signal(number)

    def kill(self) -> None:
        if process := self._process:
            self._killed = process
            process.kill()
            process.wait()

    def revive(self) -> None:
        return


class Client(_Child, Generic[_Program]):
    def __init__(
        self, log: Path, start: Callable[[IO[bytes]], AbstractContextManager[_Program]]
    ) -> None:
        super().__init__()
        self._log, self._start = log, start
        self._running = ExitStack()
        self._program: _Program | None = None

    def get(self) -> _Program:
        """The same one until it is killed."""
        if self._program is None or self._program.process is self._killed:
            self.close()
            with self._log.open("ab") as log:
                self._program = self._running.enter_context(self._start(log))
            self._process = self._program.process
        return self._program

    def has_died_unasked(self) -> bool:
        process = self._process
        return process is not None and process.poll() is not None and process is not self._killed

    def close(self) -> None:
        self.kill()
        with suppress(BrokenPipeError):
            self._running.close()


class Job(_Child):
    """Commands of the CLI, one at a time."""

    def __init__(self, log: Path, environment: Mapping[str, str]) -> None:
        super().__init__()
        self._log, self._environment = log, environment

    def run(self, command: Command) -> dict[str, Any]:
        """The JSON that it prints, also if it exits with 1."""
        with self._log.open("a") as log:
            print("$", *command, file=log, flush=True)
            with subprocess.Popen(
                command,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            ) as process:
                self._process = process
                output = process.communicate()[0]
            log.write(output)
        if process is self._killed:
            raise LauncherError("the job was killed")
        if process.returncode not in (0, 1) or not output:
            raise BrokenPromiseError(f"a job exited with {process.returncode}; see {self._log}")
        return dict(json.loads(output))

    def has_died_unasked(self) -> bool:
        return False
