"""An HDFS program in a JVM of its own, which answers each line of its input with one."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from launcher.cluster.cluster import Cluster
from launcher.cluster.hadoop_conf import jvm_properties
from launcher.cluster.spec import Host
from launcher.errors import LauncherError
from launcher.toolchain.hadoop import java_program


class ScriptedClient:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process

    def _ask(self, *words: object) -> str:
        requests, answers = self.process.stdin, self.process.stdout
        if requests is None or answers is None:
            raise LauncherError("the HDFS client has no pipes")
        print(*words, sep="\t", file=requests, flush=True)
        outcome, _, answer = answers.readline().rstrip("\n").partition(" ")
        if outcome != "ok":
            raise LauncherError(f"the HDFS client could not {words[0]}: {answer or 'it exited'}")
        return answer


@contextmanager
def running_program(
    cluster: Cluster, host: Host, source: Path, classpath: str, jvm_options: Sequence[str]
) -> Iterator["subprocess.Popen[str]"]:
    """It logs to standard error."""
    properties = jvm_properties(cluster.layout.client_conf)
    java = [java_program(), "-Xlog:disable", *jvm_options, *properties]
    command = [*host.command_prefix(), *java, "-cp", classpath, str(source)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        try:
            yield process
        finally:
            process.kill()
