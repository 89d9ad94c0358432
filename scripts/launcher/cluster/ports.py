"""Finds a block of free ports below the ephemeral range, where no outgoing connection lands."""

import random
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from launcher.errors import LauncherError

_BLOCK_PORTS = 768
_BASES = range(10_240, 32_768, _BLOCK_PORTS)


@contextmanager
def reserved_ports(preferred_base: int | None) -> Iterator[int]:
    """Yields a block's first port. No other launcher takes the block while the caller binds it."""
    bases = random.sample(_BASES, len(_BASES))
    for base in [preferred_base, *bases] if preferred_base else bases:
        # The kernel frees an abstract socket's name when its owner dies, so no claim goes stale.
        with socket.socket(socket.AF_UNIX) as claim:
            if _binds(claim, f"\0stripeline-ports-{base}") and _all_free(base):
                yield base
                return
    raise LauncherError(f"found no {_BLOCK_PORTS} free ports in a row from {_BASES.start} up")


def _all_free(base: int) -> bool:
    for port in range(base, base + _BLOCK_PORTS):
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            if not _binds(probe, ("127.0.0.1", port)):
                return False
    return True


def _binds(candidate: socket.socket, address: str | tuple[str, int]) -> bool:
    try:
        candidate.bind(address)
    except OSError:
        return False
    return True
