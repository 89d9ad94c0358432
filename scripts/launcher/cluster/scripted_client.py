"""An HDFS program in a JVM of its own, which answers each line of its input with one."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from launcher import paths
from launcher.cluster.cluster import Cluster
from launcher.cluster.hadoop_conf import jvm_properties
from launcher.cluster.spec import Host
from launcher.errors import LauncherError
from launcher.shell import capture, exclusive
from launcher.toolchain.hadoop import Hadoop, java_program


class ScriptedClient:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process

    def count(self, key: str) -> int:
        """One of our client's storage statistics, if the program tells them."""
        return int(self._ask("count", key))

    def empty_hadoop_pools(self) -> int:
        """Drops the buffers that Hadoop's striped streams keep for ever, and gives their bytes."""
        return int(self._ask("empty-pools"))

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
    cluster: Cluster,
    host: Host,
    source: Path,
    classpath: str,
    jvm_options: Sequence[str],
    log: IO[bytes] | None = None,
) -> Iterator["subprocess.Popen[str]"]:
    """Without `log`, it logs to standard error."""
    properties = jvm_properties(cluster.layout.client_conf)
    java = [java_program(), "-Xlog:disable", *jvm_options, *properties]
    command = [
        *host.command_prefix(),
        *java,
        "-cp",
        f"{classpath}:{_compiled(cluster, source)}",
        source.stem,
    ]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def _compiled(cluster: Cluster, source: Path) -> Path:
    """The folder of its classes. They are kept, since compiling takes longer than most runs."""
    classes = Hadoop(cluster.layout.spec.hadoop).cache / source.stem
    stamp = classes / "inputs"
    files = (*sorted(source.parent.glob("*.java")), paths.PLUGIN_JAR)
    inputs = " ".join(str(file.stat().st_mtime_ns) for file in files if file.exists())
    with exclusive(classes / "lock"):
        if not (stamp.exists() and stamp.read_text() == inputs):
            options = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-d", str(classes)]
            options += ["-sourcepath", str(source.parent)]
            classpath = cluster.hdfs.classpath(stock=False)
            capture([java_program("javac"), *options, "-cp", classpath, source])
            stamp.write_text(inputs)
    return classes
