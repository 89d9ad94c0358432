"""Rounds of faults under load. After each, the cluster must come to rest with every byte right."""

import math
import random
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial
from typing import Any

from launcher.chaos.faults import Faults
from launcher.chaos.injector import Injector
from launcher.chaos.journal import Journal
from launcher.chaos.resources import Resources
from launcher.chaos.schedule import NODES, WITNESSES, round_of_faults
from launcher.chaos.victims import Client, Daemon, Job, Victim
from launcher.chaos.workload import Runner, Workload
from launcher.chaos.workloads.archival import Archival
from launcher.chaos.workloads.library import Library
from launcher.chaos.workloads.reads import Reads
from launcher.chaos.workloads.repairs import Repairs
from launcher.chaos.workloads.volume import VolumeWrites
from launcher.chaos.workloads.writes import Writes, make_writable_top
from launcher.cluster.cluster import Cluster
from launcher.cluster.reader import running_reader
from launcher.cluster.writer import running_writer
from launcher.errors import BrokenPromiseError, LauncherError
from launcher.shell import say

_FAULTS_IN_A_ROUND = 50
_SHARE_OF_EARLY_ROUNDS = 0.3
_SETTLE_SECONDS = 300
_QUIET_SECONDS = 130  # A helper keeps an idle connection for up to 120.


class Campaign:
    """It ends at the first broken promise, which the journal keeps."""

    def __init__(self, cluster: Cluster, seed: int, stack: ExitStack) -> None:
        self._cluster, self._seed = cluster, seed
        self.journal = journal = Journal(cluster.layout.directory / "journal.log")
        self._resources = Resources(cluster.layout.directory)
        self._status: dict[str, Any] = {}
        self._victims: dict[str, Victim] = {s.name: Daemon(s) for s in cluster.services}
        cluster.namenode.expected_datanodes = NODES - 2

        def chance(name: str) -> random.Random:
            return random.Random(f"{seed} {name}")

        def client(name: str, start: Callable[..., Any], *arguments: str) -> Client[Any]:
            log = cluster.layout.directory / f"{name}.log"
            made = Client(log, lambda file: start(cluster, *arguments, log=file))
            self._victims[name] = made
            stack.callback(made.close)
            return made

        ours = client("reader", running_reader, cluster.hdfs.classpath(stock=False))
        stock = client("stock-reader", running_reader, cluster.hdfs.classpath(stock=True))
        uploader = client("uploader", running_writer)
        environment = cluster.quick_cli_environment()
        job = self._victims["archiver"] = Job(cluster.layout.directory / "jobs.log", environment)
        stack.callback(job.kill)
        library = Library()
        repairs = Repairs(cluster, library, stock, job, journal, chance("repairs"))
        make_writable_top(cluster)
        # In the order of their checks: `verify` wants every file closed and whole.
        self._workloads: list[Workload] = [
            *(
                Writes(name, cluster, client(name, running_writer), stock, journal, chance(name))
                for name in ("writer-0", "writer-1")
            ),
            Archival(cluster, library, stock, uploader, job, journal, chance("archival")),
            repairs,
            Reads(library, ours, stock, chance("reads")),
            VolumeWrites(cluster, job, journal, chance("volume")),
        ]
        self._faults = Faults(cluster, self._victims, repairs.stripes)

    def run(self, faults: int) -> dict[str, Any]:
        """Returns the report."""
        started = time.monotonic()
        try:
            self._run_rounds(faults)
            self._insist("ask the coordinator", self._note_status)
            for violation in (*self._resources.leaks(), *self._missing_work()):
                self.journal.violation(violation)
        except BrokenPromiseError as error:
            self.journal.violation(str(error))
        except Exception:
            self.journal.violation(f"the campaign itself broke: {traceback.format_exc()}")
        tables = ("faults", "steps", "failed_steps", "work")
        return {
            "seed": self._seed,
            "seconds": round(time.monotonic() - started),
            **{table: self.journal.counts(table) for table in tables},
            **{key: self._status.get(key) for key in ("repairs", "reads")},
            "resources": self._resources.samples,
            "leaks_judged": self._resources.can_judge(),
            "violations": self.journal.violations,
        }

    def _run_rounds(self, faults: int) -> None:
        rounds = math.ceil(faults / _FAULTS_IN_A_ROUND)
        early_rounds = math.ceil(rounds * _SHARE_OF_EARLY_ROUNDS)
        for number in range(1, rounds + 1):
            wanted = min(_FAULTS_IN_A_ROUND, faults - (number - 1) * _FAULTS_IN_A_ROUND)
            self._run_round(number, wanted, spares_witnesses=number > early_rounds)
            self._settle()
            if number > early_rounds or number == rounds:
                self._sample()
            if rounds > early_rounds + 1 and number in (early_rounds + 1, rounds):
                self._sample_when_quiet()
            say(f"Round {number} of {rounds} is sound")

    def _note_status(self) -> None:
        self._status = self._cluster.coordinator.status()

    def _missing_work(self) -> Iterator[str]:
        """Without it, the campaign would prove nothing."""
        steps, work = self.journal.counts("steps"), self.journal.counts("work")
        done = {
            "pipelined repair": self._status["repairs"]["pipelined"],
            "archived file": work.get("files_striped") or work.get("files_thinned"),
            "acknowledged write to HDFS": work.get("acknowledged_hdfs_writes"),
            "step of the reader": steps.get("reads"),
            "step of the volume's writer": steps.get("volume"),
        }
        return (f"there was no {what}" for what, count in done.items() if not count)

    def _run_round(self, number: int, wanted: int, *, spares_witnesses: bool) -> None:
        self.journal.note(f"round {number}")
        schedule = round_of_faults(self._seed, number, spares_witnesses=spares_witnesses)
        runners = [Runner(workload, self.journal) for workload in self._workloads]
        injector = Injector(self._faults, schedule, wanted, self.journal)
        try:
            while not injector.has_ended():
                self._watch()
                time.sleep(0.5)
        finally:
            injector.stop()
            for runner in runners:
                runner.stop()
        self.journal.note("the faults have ended")
        for runner in runners:
            self._insist(f"end the last step of {runner.workload.name}", partial(_ended, runner))

    def _settle(self) -> None:
        for workload in self._workloads:
            self._insist(f"check {workload.name}", workload.check)
        self._faults.note_scrub()
        for workload in self._workloads:
            self._insist(f"tidy after {workload.name}", workload.tidy)
        self._insist("come to rest", self._check_at_rest)

    def _check_at_rest(self) -> None:
        cluster = self._cluster
        if held := cluster.coordinator.status()["held"]:
            raise BrokenPromiseError(f"sound groups are held: {held}")
        for datanode, helper in zip(cluster.datanodes, cluster.helpers, strict=True):
            plugin = datanode.plugin()
            if not plugin["Attached"] or plugin["OpenHandles"] or plugin["UnfinishedTasks"]:
                raise LauncherError(f"the plugin of {datanode.name} has {plugin}")
            if helper.metric("slots_in_use") or helper.metric("repairs_queued"):
                raise LauncherError(f"{helper.name} is at work")
        if cluster.namenode.live_datanodes() < NODES:
            raise LauncherError("the NameNode lacks a DataNode")

    def _sample(self) -> None:
        helpers = {helper.name: helper for helper in self._cluster.helpers}
        for name in WITNESSES:
            victim = self._victims[name]
            if pid := victim.pid():
                if isinstance(victim, Client):
                    self._resources.note(name, "hadoop_pools", victim.get().empty_hadoop_pools())
                    # Our clients' idle connections do not lapse, so every rest counts.
                    self._resources.sample_when_quiet(name, pid)
                heap = int(helpers[name].metric("heap_bytes")) if name in helpers else None
                self._resources.sample(name, pid, heap)

    def _sample_when_quiet(self) -> None:
        time.sleep(_QUIET_SECONDS)
        self._watch()
        for name in WITNESSES:
            victim = self._victims[name]
            if not isinstance(victim, Client) and (pid := victim.pid()):
                self._resources.sample_when_quiet(name, pid)

    def _insist(self, what: str, attempt: Callable[[], None]) -> None:
        """With no fault in force, a failure that lasts is a broken promise."""
        deadline, last = time.monotonic() + _SETTLE_SECONDS, ""
        while True:
            self._watch()
            try:
                _within(_SETTLE_SECONDS, what, attempt)
            except LauncherError as error:
                if time.monotonic() > deadline:
                    raise BrokenPromiseError(f"cannot {what}: {error}") from error
                if str(error) != last:
                    self.journal.note(f"cannot yet {what}: {(last := str(error))}")
                time.sleep(1)
            else:
                return

    def _watch(self) -> None:
        if self.journal.violations:
            raise BrokenPromiseError(self.journal.violations[0])
        for name, victim in self._victims.items():
            if victim.has_died_unasked():
                raise BrokenPromiseError(f"{name} has died, and no fault killed it")


def _ended(runner: Runner) -> None:
    if not runner.has_ended():
        raise LauncherError("it still runs")


def _within(seconds: float, what: str, attempt: Callable[[], None]) -> None:
    """An attempt that hangs is left behind. It ends with the processes that it waits for."""
    outcome: Future[None] = Future()

    def run() -> None:
        try:
            attempt()
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds)
    if not outcome.done():
        raise BrokenPromiseError(f"the attempt to {what} hangs")
    outcome.result()
