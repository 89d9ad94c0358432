"""Keeps a few faults in force at once, never more than the codes bear."""

import threading
import traceback
from collections.abc import Iterator

from launcher.chaos.faults import Faults
from launcher.chaos.journal import Journal
from launcher.chaos.schedule import Fault
from launcher.errors import BrokenPromiseError

_AT_ONCE = 3
_NODES_AT_ONCE = 2
_TRIES_FOR_EACH_FAULT = 4


class Injector:
    """From when it is made, injects faults in their order until `wanted` have fired."""

    def __init__(
        self, faults: Faults, schedule: Iterator[Fault], wanted: int, journal: Journal
    ) -> None:
        self._faults, self._schedule, self._journal = faults, schedule, journal
        self._changed = threading.Condition()
        self._in_force: list[Fault] = []
        self._wanted = wanted
        self._tries = wanted * _TRIES_FOR_EACH_FAULT
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def has_ended(self) -> bool:
        return not self._thread.is_alive()

    def stop(self) -> None:
        """Returns once the faults in force have ended."""
        with self._changed:
            self._wanted = 0
            self._changed.notify_all()
        self._thread.join()

    def _run(self) -> None:
        with self._changed:
            for _, fault in zip(range(self._tries), self._schedule, strict=False):
                while self._wanted > 0 and not self._has_room_for(fault):
                    self._changed.wait()
                if self._wanted <= 0:
                    break
                self._in_force.append(fault)
                threading.Thread(target=self._inject, args=[fault], daemon=True).start()
            self._changed.wait_for(lambda: not self._in_force)
            if self._wanted > 0:
                self._journal.violation("too few faults found anything to hit")

    def _has_room_for(self, fault: Fault) -> bool:
        faults = [*self._in_force, fault]
        nodes = [each.node for each in faults if each.node is not None]
        targets = [*nodes, *(name for each in faults for name in each.services)]
        return (
            len(faults) <= min(_AT_ONCE, self._wanted)
            and len(nodes) <= _NODES_AT_ONCE
            and len(set(targets)) == len(targets)
        )

    def _inject(self, fault: Fault) -> None:
        proof = None
        try:
            self._journal.note(f"begin {fault}")
            proof = self._faults.inject(fault)
            self._journal.note(f"end {fault}: {proof or 'it hit nothing'}")
        except BrokenPromiseError as error:
            self._journal.violation(str(error))
        except Exception:
            self._journal.violation(f"{fault} did not end well: {traceback.format_exc()}")
        with self._changed:
            if proof:
                self._journal.count("faults", fault.kind)
                self._wanted -= 1
            self._in_force.remove(fault)
            self._changed.notify_all()
