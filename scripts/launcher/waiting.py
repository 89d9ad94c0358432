"""Waits on conditions, always with a deadline."""

import time
from collections.abc import Callable
from typing import TypeVar

from launcher.errors import LauncherError

T = TypeVar("T")


def wait_for(
    what: str,
    probe: Callable[[], T | None],
    *,
    timeout_seconds: float = 120,
    poll_seconds: float = 0.1,
) -> T:
    """Returns the first truthy result of `probe`. `what` completes "waiting for ..."."""
    deadline = time.monotonic() + timeout_seconds
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise LauncherError(f"gave up after {timeout_seconds:g} s of waiting for {what}")
        time.sleep(poll_seconds)
    return result
