"""What a campaign did and found."""

import threading
from collections import Counter
from datetime import datetime, timezone
from pathlib import Path


class Journal:
    """Safe on any thread. Its times are in UTC, like those of the daemons' logs."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._lock = threading.Lock()
        self._counts: dict[str, Counter[str]] = {}
        self.violations: list[str] = []

    def note(self, text: str) -> None:
        now = datetime.now(timezone.utc).strftime("%H:%M:%S.%f")[:-3]
        with self._lock, self._file.open("a") as file:
            print(now, text, file=file)

    def count(self, table: str, name: str) -> None:
        with self._lock:
            self._counts.setdefault(table, Counter())[name] += 1

    def counts(self, table: str) -> dict[str, int]:
        with self._lock:
            return dict(sorted(self._counts.get(table, {}).items()))

    def violation(self, text: str) -> None:
        if text not in self.violations:
            self.note(f"VIOLATION: {text}")
            self.violations.append(text)
