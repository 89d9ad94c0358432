"""The `schedule` scenario: a large cluster's repairs, timed by the cost model."""

import json
import resource
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

from launcher import paths
from launcher.bench.meter import Usage
from launcher.bench.report import Report, Run, measure
from launcher.shell import capture
from launcher.units import MIB

_HOST_MBIT, _UPLINK_MBIT = 1000, 5000
_CLUSTER = {
    "code": "rs-10-4",
    "block_bytes": 128 * MIB,
    "repairs": 100_000,
    "nodes": 1000,
    "racks": 50,
}


def schedule(runs: int) -> Report:
    setup = {
        **_CLUSTER,
        "mbit": _HOST_MBIT,
        "uplink_mbit": _UPLINK_MBIT,
        "layouts": "blocks and targets on random nodes, at most 4 in a rack; run N has seed N",
        "timed": "by the cost model: the busiest link's time for all that the plans put on it",
        "checked": "each plan is run on one random byte of each block",
        "cache": "none: bytes are modelled too",
    }
    variants = {name: partial(_run, name, count(1)) for name in ("bound", "random", "stripeline")}
    return measure(variants, setup, runs, warm_ups=0)


def _run(variant: str, seeds: Iterator[int]) -> Run:
    seed = next(seeds)
    cpu_before = _cpu_seconds()
    figures = _model(variant, seed)
    counted = {name: figures.pop(name) for name in list(figures) if name.endswith("_bytes")}
    usage = Usage(**counted, cpu_seconds=_cpu_seconds() - cpu_before)
    if variant == "stripeline":
        figures |= _model("weighted-paths", seed)
    return Run(figures.pop("seconds"), usage, figures.pop("exact"), figures)


def _model(variant: str, seed: int) -> dict[str, Any]:
    rates = {"host_rate": _HOST_MBIT * 1e6 / 8, "uplink_rate": _UPLINK_MBIT * 1e6 / 8}
    options = {**_CLUSTER, **rates, "seed": seed}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    figures: dict[str, Any] = json.loads(capture([paths.PROBE, "schedule", variant, *flags]))
    return figures


def _cpu_seconds() -> float:
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    return ended.ru_utime + ended.ru_stime


SCENARIOS = {"schedule": schedule}
