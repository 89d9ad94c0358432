"""The `replay` scenario: a block trace's writes through real helpers, and their cost in bytes."""

import os
import random
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from launcher.bench.report import Report, Run, measure
from launcher.bench.traces import Write, read_writes
from launcher.bench.update_schemes import VolumeShape, running_scheme
from launcher.cluster.volumes import Volume
from launcher.errors import LauncherError
from launcher.hosts.testbed import Testbed, several_racks
from launcher.units import MIB

_VARIANTS = ("in-place", "parix", "selective", "stripeline", "stripeline-default")
_DELAYED = ("parix", "selective", "stripeline")
_BLOCK_BYTES = MIB
_LOG_BYTES = 1024 * MIB
_DIRTY_STRIPES = 100
_WRITERS = 8
_PORT = 20000
_NOISE = random.Random(1).randbytes(2 * _BLOCK_BYTES)


@dataclass(frozen=True, slots=True)
class _Piece:
    """The part of a write that lies in one block."""

    offset: int
    size: int
    seed: int

    @property
    def block(self) -> int:
        return self.offset // _BLOCK_BYTES

    @property
    def data(self) -> bytes:
        start = self.seed * 7919 % _BLOCK_BYTES
        return _NOISE[start : start + self.size]


def replay(trace: Path, code: str, racks: int, runs: int) -> Report:
    if not (units := re.fullmatch(r"[a-z-]+-(\d+)-(\d+)", code.lower())):
        raise LauncherError(f"--code: write it as in rs-6-3, and not as {code}")
    data_units, nodes = int(units[1]), int(units[1]) + int(units[2])
    if racks > nodes:
        raise LauncherError(f"the {nodes} nodes of {code} cannot fill {racks} racks")
    writes = read_writes(trace)
    pieces = list(_pieces(writes))
    shape = VolumeShape(code, max(write.offset + write.size for write in writes))
    with several_racks(racks, nodes, None) as bed:
        setup = {
            "trace": trace.name,
            "writes": len(writes),
            "written_bytes": sum(write.size for write in writes),
            "code": code,
            "block_bytes": _BLOCK_BYTES,
            **bed.setup,
            "cache": "the volume starts empty",
            "order": f"{_WRITERS} writers, each with its own blocks, in the order of the trace",
            "cross_rack_bytes": "the frames that helpers send to other racks, but for pings",
            "kernel_cross_rack_bytes": "the uplinks' count, less the bytes that the client wrote",
        }
        variants = {name: partial(_run, bed, name, shape, pieces, data_units) for name in _VARIANTS}
        return measure(variants, setup, runs, warm_ups=0)


def _pieces(writes: Iterable[Write]) -> Iterator[_Piece]:
    for number, write in enumerate(writes):
        offset, end = write.offset, write.offset + write.size
        while offset < end:
            size = min(end - offset, _BLOCK_BYTES - offset % _BLOCK_BYTES)
            yield _Piece(offset, size, number)
            offset += size


def _between_commits(pieces: Sequence[_Piece], data_units: int) -> Iterator[Sequence[_Piece]]:
    dirty: set[int] = set()
    start = 0
    for end, piece in enumerate(pieces, start=1):
        dirty.add(piece.block // data_units)
        if len(dirty) == _DIRTY_STRIPES or end == len(pieces):
            yield pieces[start:end]
            dirty, start = set(), end


def _by_block(pieces: Iterable[_Piece]) -> Iterable[list[_Piece]]:
    blocks = defaultdict(list)
    for piece in pieces:
        blocks[piece.block].append(piece)
    return blocks.values()


def _write(volume: Volume, pieces: Sequence[_Piece], writer: int) -> None:
    for piece in pieces:
        if piece.block % _WRITERS == writer:
            volume.write(piece.offset, piece.data)


def _holds(volume: Volume, pieces: Sequence[_Piece]) -> bool:
    """Whether one block has its pieces, with zeros between them."""
    start = min(piece.offset for piece in pieces)
    model = bytearray(max(piece.offset + piece.size for piece in pieces) - start)
    for piece in pieces:
        model[piece.offset - start : piece.offset - start + piece.size] = piece.data
    return volume.read(start, len(model)) == model


def _run(
    bed: Testbed, name: str, shape: VolumeShape, pieces: Sequence[_Piece], data_units: int
) -> Run:
    is_delayed = name in _DELAYED
    shape = replace(shape, log_bytes=_LOG_BYTES if is_delayed else None)
    with running_scheme(bed, name, shape, _PORT) as scheme, ThreadPoolExecutor(_WRITERS) as pool:
        volume = scheme.volume
        os.sync()
        before, (sent_before, _) = scheme.meter.read(), scheme.totals()
        start = time.monotonic()
        for batch in _between_commits(pieces, data_units) if is_delayed else [pieces]:
            list(pool.map(partial(_write, volume, batch), range(_WRITERS)))
            volume.commit()
        seconds = time.monotonic() - start
        (sent, overwritten), usage = scheme.totals(), scheme.meter.read() - before
        is_exact = (
            all(pool.map(partial(_holds, volume), _by_block(pieces))) and scheme.is_consistent()
        )

    nodes = len(bed.hosts.nodes)
    beside_client = -(-nodes // bed.racks)  # The nodes of the first rack.
    from_client = sum(
        piece.size
        for piece in pieces
        if sum(divmod(piece.block, data_units)) % nodes >= beside_client
    )
    counted, kernels = sent - sent_before, usage.cross_rack_bytes - from_client
    # The kernel also counts packet headers, acknowledgements and heartbeats.
    if not 0.95 * counted <= kernels <= 1.2 * counted + seconds * 50_000:
        raise LauncherError(
            f"{name} counted {counted} bytes between racks, and the kernel {kernels}"
        )
    extras = {"overwritten_bytes": overwritten, "kernel_cross_rack_bytes": kernels}
    return Run(seconds, replace(usage, cross_rack_bytes=counted), is_exact, extras)
