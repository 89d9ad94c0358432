"""Work that goes on through the faults, each kind on a thread of its own."""

import threading
import time
import traceback
from abc import ABC, abstractmethod

from launcher.chaos.journal import Journal
from launcher.errors import BrokenPromiseError, LauncherError

_LONGEST_NOTE = 600
_PAUSE_AFTER_FAILURE_SECONDS = 1


class Workload(ABC):
    """A LauncherError is a call that failed, as a fault allows. A wrong answer is never allowed."""

    name: str
    pause_seconds: float  # Between steps.

    @abstractmethod
    def step(self) -> None: ...

    @abstractmethod
    def check(self) -> None:
        """With no fault and no step under way. It is repeated until it raises no LauncherError."""

    def tidy(self) -> None:
        """Once all have been checked, removes what the round has added to the cluster."""
        return


class Runner:
    """Takes a workload's steps from when it is made until `stop`."""

    def __init__(self, workload: Workload, journal: Journal) -> None:
        self.workload = workload
        self._journal = journal
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name=workload.name, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()

    def has_ended(self) -> bool:
        return not self._thread.is_alive()

    def _run(self) -> None:
        name = self.workload.name
        while not self._stopped.wait(self.workload.pause_seconds):
            try:
                self.workload.step()
                self._journal.count("steps", name)
            except (LauncherError, BrokenPipeError) as error:
                self._journal.count("failed_steps", name)
                self._journal.note(f"{name} failed: {str(error)[:_LONGEST_NOTE]}")
                time.sleep(_PAUSE_AFTER_FAILURE_SECONDS)
            except BrokenPromiseError as error:
                self._journal.violation(f"{name}: {error}")
                return
            except Exception:
                self._journal.violation(f"the campaign itself broke: {traceback.format_exc()}")
                return
