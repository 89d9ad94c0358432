"""Small writes to a volume: their speed, and what pending ones add to a rebuild."""

import json
import os
import random
import shutil
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from launcher.bench.meter import Meter
from launcher.bench.report import Report, Run, measure
from launcher.bench.update_schemes import (
    BASELINES,
    DEFAULT_BUDGET_SHARE,
    RunningScheme,
    VolumeShape,
    running_scheme,
)
from launcher.cluster.cluster import running_cluster, scratch_directory
from launcher.cluster.spec import Spec
from launcher.cluster.volumes import Volume, await_health, create_volume, describe_volume, mounted
from launcher.errors import LauncherError
from launcher.hosts.testbed import Testbed, several_racks
from launcher.shell import capture, say
from launcher.units import KIB, MIB

_NODES, _RACKS, _UPLINK_MBIT = 9, 3, 200
_SHAPE = VolumeShape("rs-6-3", 432 * MIB)
_SLOTS = 6 * _NODES
# Writers wait once a slot has its share of the budget and two batches of 256 KiB.
_LOG_CAPACITY = int(DEFAULT_BUDGET_SHARE * _SHAPE.size) + _SLOTS * 512 * KIB
_WRITES = 5 * _LOG_CAPACITY // (4 * KIB)
_OTHER_LOADS = {
    "2k": ("--bs=2k",),
    "8k": ("--bs=8k",),
    "zipf": ("--bs=4k", "--random_distribution=zipf:1.2"),
}
_PAGE = 4 * KIB
_SEEDS = count(1)


def _fill(volume: Volume) -> None:
    def fill_block(number: int) -> None:
        volume.write(number * MIB, random.Random(number).randbytes(MIB))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(fill_block, range(volume.size // MIB)))
    volume.commit()


@dataclass
class _Mounted:
    scheme: RunningScheme
    file: Path

    def fio(self, options: Sequence[str]) -> dict[str, Any]:
        fixed = "--rw=randwrite --ioengine=psync --sync=1 --invalidate=0 --verify_state_save=0"
        job = ["fio", "--name=update", f"--filename={self.file}", *fixed.split(), *options]
        answer = capture([*job, "--output-format=json"], cwd=self.file.parents[1])
        return dict(json.loads(answer[answer.index("{") :])["jobs"][0])

    def _checked_job(self, load: Sequence[str], writes: int) -> list[str]:
        """Each write's bytes name it and its job."""
        seed = next(_SEEDS)
        pattern = ["--verify=pattern", f"--verify_pattern=0x{seed:08x}%o", "--do_verify=0"]
        return [*load, *pattern, f"--randseed={seed}", f"--number_ios={writes}"]

    def _holds(self, job: Sequence[str]) -> bool:
        checked = self.fio([*job, "--do_verify=1", "--verify_only"])["read"]["total_ios"]
        return bool(checked > 0) and self.scheme.is_consistent()

    def burst(self, load: Sequence[str], writes: int) -> Run:
        """As fast as it goes, to the end of the commit."""
        job = self._checked_job(load, writes)
        os.sync()
        before = self.scheme.meter.read()
        written = self.fio(job)["write"]
        start = time.monotonic()
        self.scheme.volume.commit()
        seconds = written["runtime"] / 1000 + time.monotonic() - start
        usage = self.scheme.meter.read() - before
        if written["total_ios"] != writes:
            raise LauncherError(f"fio made {written['total_ios']} of {writes} writes")
        return Run(seconds, usage, self._holds(job), {"iops": round(writes / seconds)})

    def paced(self, iops: int) -> tuple[dict[str, float], bool]:
        """Gives the latencies and the rate reached, and whether the bytes are right."""
        job = self._checked_job(["--bs=4k"], _WRITES)
        os.sync()
        written = self.fio([*job, f"--rate_iops={iops}"])["write"]
        self.scheme.volume.commit()
        nanos = written["clat_ns"]["percentile"]
        latencies = {f"p{share}_ms": nanos[f"{share}.000000"] / 1e6 for share in (50, 99)}
        if written["iops"] < 0.98 * iops and self.scheme.name not in BASELINES[1:]:
            raise LauncherError(f"{self.scheme.name} made {written['iops']} of {iops} a second")
        return {**latencies, "paced_iops": round(written["iops"])}, self._holds(job)


def update(runs: int) -> Report:
    with several_racks(_RACKS, _NODES, None, _UPLINK_MBIT) as bed, ExitStack() as stack:
        volumes = {}
        for number, name in enumerate(("replication", "stripeline", *BASELINES[1:])):
            say(f"filling the volume of {name}")
            scheme = stack.enter_context(running_scheme(bed, name, _SHAPE, 20000 + 100 * number))
            _fill(scheme.volume)
            stack.enter_context(mounted(bed.directory / name, os.environ, scheme.helper_option))
            volumes[name] = _Mounted(scheme, bed.directory / name / name)
        setup = {
            "code": _SHAPE.code,
            "volume_bytes": _SHAPE.size,
            "log_capacity_bytes": _LOG_CAPACITY,
            "writes": _WRITES,
            **bed.setup,
            "cache": "warm: the volumes have just been filled",
            "cpu": "all daemons and fio, but not the mount",
        }
        variants = {
            name: partial(each.burst, ["--bs=4k"], _WRITES) for name, each in volumes.items()
        }
        report = measure(variants, setup, runs, warm_ups=0)
        paced_iops = report.to_json("update")["results"]["replication"]["iops"] // 2
        report.setup["paced_iops"] = paced_iops
        extras, verified = {}, report.verified
        for name, each in volumes.items():
            extras[name], is_exact = each.paced(int(paced_iops))
            say(f"at {paced_iops} writes a second, {name} has {extras[name]}")
            verified = verified and is_exact
        for label, load in _OTHER_LOADS.items():
            for name in ("replication", "stripeline"):
                run = volumes[name].burst(load, _WRITES // 2)
                extras[name][f"iops_{label}"] = run.extras["iops"]
                verified = verified and run.is_exact
        results = {
            name: [Run(r.seconds, r.usage, r.is_exact, {**r.extras, **extras[name]}) for r in each]
            for name, each in report.runs.items()
        }
        return Report(report.setup, results, verified)


def volume_rebuild(runs: int) -> Report:
    with several_racks(_RACKS, _NODES, None, _UPLINK_MBIT) as bed:
        setup = {
            "code": _SHAPE.code,
            "volume_bytes": 4 * _SHAPE.size,
            **bed.setup,
            "timed": "from the start of the helper with an empty disk to a healthy volume",
        }
        variants = {
            "empty-logs": partial(_rebuild, bed, False),
            "full-logs": partial(_rebuild, bed, True),
        }
        return measure(variants, setup, runs, warm_ups=0)


def _rebuild(bed: Testbed, has_pending: bool) -> Run:
    spec = Spec(_NODES, _RACKS, with_hdfs=False, private_redis=True)
    size = 4 * _SHAPE.size
    with (
        scratch_directory("rebuild") as directory,
        running_cluster(directory, spec, bed.hosts) as cluster,
        closing(create_volume(cluster, "volume", size, "--max-age=1h")) as volume,
    ):
        _fill(volume)
        # Each slot gets as many scattered pages as it can hold without a commit.
        pages = (int(DEFAULT_BUDGET_SHARE * size) // _SLOTS + 256 * KIB - 1) // _PAGE * has_pending
        with ThreadPoolExecutor(8) as pool:
            offsets = (
                block * MIB + 2 * page * _PAGE for block in range(_SLOTS) for page in range(pages)
            )
            list(pool.map(lambda offset: volume.write(offset, bytes(_PAGE)), offsets))
        pending_bytes = describe_volume(cluster, "volume")["pending_bytes"]
        if pending_bytes != _SLOTS * pages * _PAGE:
            raise LauncherError(f"only {pending_bytes} bytes have stayed in the logs")
        victim = cluster.helpers[-1]
        meter = Meter(bed.network, [each for each in cluster.services if each is not victim])
        os.sync()
        before, start = meter.read(), time.monotonic()
        victim.process.kill()
        shutil.rmtree(victim.plain_dir)
        victim.launch()
        await_health(cluster, "volume")
        seconds, usage = time.monotonic() - start, meter.read() - before
        cluster.coordinator.cli("volume", "scrub", "volume")

        def is_exact(block: int) -> bool:
            model = bytearray(random.Random(block).randbytes(MIB))
            for page in range(pages if block < _SLOTS else 0):
                model[2 * page * _PAGE : (2 * page + 1) * _PAGE] = bytes(_PAGE)
            return volume.read(block * MIB, MIB) == model

        with ThreadPoolExecutor(8) as pool:
            exact = all(pool.map(is_exact, range(size // MIB)))
        return Run(seconds, usage, exact, {"pending_bytes": pending_bytes})


SCENARIOS = {"update": update, "volume-rebuild": volume_rebuild}
