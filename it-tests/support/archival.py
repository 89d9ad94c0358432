"""Runs `stripeline archive` as cron would."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from launcher import paths
from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import Policy

_SECONDS = 300


class Job:
    def __init__(self, process: subprocess.Popen) -> None:
        self.process = process

    def await_fault(self, fault: str) -> None:
        assert f"fault fired: {fault}\n" in iter(self.process.stderr.readline, "")

    def resume(self) -> None:
        """From this pause only."""
        print(file=self.process.stdin, flush=True)

    def finish(self, status: int = 0) -> dict:
        """Lets a paused job go on, and returns its JSON."""
        out, err = self.process.communicate(timeout=_SECONDS)
        assert self.process.returncode == status, out + err
        return json.loads(out)


@contextmanager
def running_job(cluster: Cluster, *words: str, faults: str = "") -> Iterator[Job]:
    """Any command of the CLI that runs in a JVM."""
    environment = {
        **cluster.quick_cli_environment(),
        "PATH": os.environ["PATH"],
        "LC_ALL": "POSIX",
        "STRIPELINE_FAULTS": faults,
    }
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [paths.CLI, *words, "--json"]
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:
        try:
            yield Job(process)
        finally:
            process.kill()


def archiving(
    cluster: Cluster, policy: Policy, *words: str, faults: str = ""
) -> AbstractContextManager[Job]:
    command = ["archive", "--policy", policy.name, "--min-size=0", "--older-than=0", "--yes"]
    return running_job(cluster, *command, *words, faults=faults)


def archive(cluster: Cluster, policy: Policy, *words: str) -> list[str]:
    """The paths that it archived."""
    with archiving(cluster, policy, *words) as job:
        return sorted(entry["path"] for entry in job.finish()["archived"])
