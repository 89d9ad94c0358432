"""Runs a scenario's variants in turn, and presents the figures."""

import os
import platform
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from statistics import median, median_low
from typing import Any

from launcher.bench.meter import Usage
from launcher.cluster.block_files import BlockFiles
from launcher.shell import say
from launcher.toolchain.build import cpu_count
from launcher.units import MIB


@dataclass(frozen=True)
class Run:
    seconds: float
    usage: Usage
    is_exact: bool  # The output was compared with the original, and is the same.
    extras: Mapping[str, float] = field(default_factory=dict)  # Such as `p99_ms`.


Variant = Callable[[], Run]


@dataclass(frozen=True)
class Report:
    setup: dict[str, Any]
    runs: dict[str, list[Run]]
    verified: bool

    def to_json(self, scenario: str) -> dict[str, Any]:
        results = {name: _summarise(runs) for name, runs in self.runs.items()}
        return {
            "scenario": scenario,
            "setup": self.setup,
            "verified": self.verified,
            "results": results,
        }

    def to_table(self, scenario: str) -> str:
        results = self.to_json(scenario)["results"]
        baseline = next(iter(results))
        lines = [scenario, *(f"  {key}: {value}" for key, value in self.setup.items()), ""]
        row = "{:<20}{:>9}{:>16}{:>13}{:>16}{:>10}{:>8}  {}".format
        headings = ("network MiB", "cross-rack MiB", "disk MiB", "CPU s", "runs")
        lines.append(row("variant", "seconds", f"x {baseline}", *headings))
        for name, result in results.items():
            sizes = (result[f"{kind}_bytes"] / MIB for kind in ("network", "cross_rack", "disk"))
            lines.append(
                row(
                    name,
                    f"{result['seconds']:.3f}",
                    f"{result['seconds'] / results[baseline]['seconds']:.2f}",
                    *(f"{size:.0f}" for size in sizes),
                    f"{result['cpu_seconds']:.2f}",
                    " ".join(f"{seconds:.3f}" for seconds in result["runs"]),
                )
            )
        for name, runs in self.runs.items():
            lines += (f"{name} {key}: {results[name][key]}" for key in runs[0].extras)
        verdict = "Every output equals the original." if self.verified else "AN OUTPUT IS WRONG."
        return "\n".join([*lines, "", verdict])


# Takes the number of runs.
Scenario = Callable[[int], Report]


def measure(
    variants: Mapping[str, Variant], setup: Mapping[str, Any], runs: int, warm_ups: int
) -> Report:
    """Each round runs every variant once, so that a slow spell of the machine hits them alike."""
    measured: dict[str, list[Run]] = {name: [] for name in variants}
    verified = True
    for round_number in range(-warm_ups, runs):
        for name, variant in variants.items():
            run = variant()
            verified = verified and run.is_exact
            label = "warm-up" if round_number < 0 else f"run {round_number + 1} of {runs}"
            say(f"{label}: {name} took {run.seconds:.3f} s")
            if round_number >= 0:
                measured[name].append(run)
    machine = {
        "cache": "warm: every source is read into the page cache before each run",
        "warm_ups": warm_ups,
        "cores": cpu_count(),
        "kernel": platform.release(),
    }
    return Report({**machine, **setup}, measured, verified)


def settle(sources: Iterable[BlockFiles]) -> None:
    """The state that every run starts from: nothing left to write, and its sources in memory."""
    os.sync()
    for source in sources:
        source.load_into_page_cache()


def _summarise(runs: list[Run]) -> dict[str, Any]:
    usage = {
        counter.name: round(median_low(getattr(run.usage, counter.name) for run in runs), 4)
        for counter in fields(Usage)
    }
    extras = {name: round(median(run.extras[name] for run in runs), 4) for name in runs[0].extras}
    seconds = [round(run.seconds, 4) for run in runs]
    return {"seconds": round(median(seconds), 5), "runs": seconds, **usage, **extras}
