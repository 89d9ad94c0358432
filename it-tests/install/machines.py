"""Hosts that boot their own systemd and run stock HDFS on its usual ports. They need root."""

import os
import shlex
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from launcher.cluster.block_files import NOTICE_LOST_FILES
from launcher.cluster.hadoop_conf import PROMPT_REPAIR, to_xml
from launcher.cluster.process import children_of
from launcher.cluster.spec import Host
from launcher.errors import LauncherError
from launcher.hosts.network import private_network
from launcher.shell import capture
from launcher.toolchain.hadoop import QUICK_JVM, Hadoop, java_program
from launcher.toolchain.packages import install
from launcher.waiting import wait_for

MASTER = "master.example.com"
HADOOP_USER = "hdfs"
HADOOP_CONF = "/etc/hadoop"

# Maven Central has none of Hadoop's scripts. This one treats hadoop-env.sh as they do.
_HADOOP_SCRIPT = """#!/bin/bash
. {conf}/hadoop-env.sh
path="{conf}:/opt/hadoop/lib/*${{HADOOP_CLASSPATH:+:$HADOOP_CLASSPATH}}"
if [ "$1" = jar ]; then set -- org.apache.hadoop.util.RunJar "${{@:2}}"; fi
exec {jdk}/bin/java {options} --add-opens=java.base/java.lang=ALL-UNNAMED -cp "$path" "$@"
"""
_LOG4J = """log4j.rootLogger=WARN,stderr
log4j.appender.stderr=org.apache.log4j.ConsoleAppender
log4j.appender.stderr.Target=System.err
log4j.appender.stderr.layout=org.apache.log4j.SimpleLayout
"""


class Machine:
    """What it writes stays in memory. Its /mnt is a folder that all share, to be read."""

    def __init__(self, name: str, host: Host, nspawn: subprocess.Popen) -> None:
        self.name = name
        self.host = host
        self._nspawn = nspawn

    def run(self, script: str, user: str = "root", stdin: str = "") -> str:
        """In a login shell, in the user's home. It stops at the first command that fails."""
        shell = ["runuser", "-l", user, "-c", f"set -e; {script}"]
        return capture(["nsenter", "--all", "--target", str(self._init()), *shell], stdin=stdin)

    def write(self, path: str, text: str, user: str = "root") -> None:
        self.run(f"cat > {path}", user, text)

    def await_boot(self) -> None:
        def has_booted() -> bool:
            assert self._nspawn.poll() is None, f"{self.name} did not boot"
            with suppress(LauncherError, ValueError, OSError):
                return bool(self.run("systemctl is-active sysinit.target"))
            return False

        wait_for(f"{self.name} to boot", has_booted, poll_seconds=0.5)

    def _init(self) -> int:
        (init,) = children_of(self._nspawn.pid)
        # Until it has become systemd, it may still see the root of the host.
        if Path(f"/proc/{init}/comm").read_text() != "systemd\n":
            raise LauncherError(f"{self.name} has no init")
        return init


@contextmanager
def hadoop_machines(
    root: Path, shared: Path, version: str, workers: int
) -> Iterator[list[Machine]]:
    """The master comes first. Each has `hadoop` and its settings, but runs no daemon of it."""
    install(["systemd-container"])
    jdk = Path(shutil.which(java_program())).resolve().parents[1]
    (shared / "jars").mkdir()
    for jar in Hadoop(version).jars():
        shutil.copy(jar, shared / "jars")
    names = [MASTER, *(f"worker{number}.example.com" for number in range(workers))]
    with private_network() as network, ExitStack() as stack:
        rack = network.add_rack()
        hosts = {name: network.add_host(rack, None) for name in names}
        machines = [
            stack.enter_context(_booted(name, host, root, shared, jdk))
            for name, host in hosts.items()
        ]
        for machine in machines:
            machine.await_boot()
            table = "".join(f"{host.address} {name}\n" for name, host in hosts.items())
            machine.write("/etc/hosts", f"127.0.0.1 localhost\n{table}")
            _add_hadoop(machine, jdk)
        yield machines


@contextmanager
def _booted(name: str, host: Host, root: Path, shared: Path, jdk: Path) -> Iterator[Machine]:
    view = shared.parent / f"{name}.root"
    view.mkdir()
    nspawn = [
        *("systemd-nspawn", "--boot", "--volatile=overlay", "--register=no", "--console=pipe"),
        *("--link-journal=no", "--resolv-conf=off", "--keep-unit", f"--directory={view}"),
        f"--hostname={name}",
        f"--network-namespace-path=/run/netns/{host.namespace}",
        f"--bind-ro={shared}:/mnt",
        *(f"--bind-ro={folder}" for folder in (jdk, *Path("/etc").glob("java-*"))),
        "systemd.unit=sysinit.target",
    ]
    # Machines that shared a control group would stop each other's services.
    groups = [top / f"stripeline-{os.getpid()}-{name}" for top in _control_group_tops()]
    for group in groups:
        group.mkdir()
    join = "".join(f"echo $$ > {group}/cgroup.procs && " for group in groups)
    enter = f"{join}mount --bind -o ro {shlex.quote(str(root))} {view} && exec {shlex.join(nspawn)}"
    with (
        (shared.parent / f"{name}.log").open("w") as log,
        subprocess.Popen(
            ["unshare", "--mount", "sh", "-c", enter],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        ) as process,
    ):
        try:
            yield Machine(name, host, process)
        finally:
            wait_for(f"{name} to stop", partial(_power_off, process))
            for group in groups:
                for folder, _, _ in os.walk(group, topdown=False):
                    with suppress(OSError):
                        Path(folder).rmdir()


def _power_off(nspawn: subprocess.Popen) -> bool:
    """Whether it has ended. It does so after its child, which it may have yet to start."""
    for child in children_of(nspawn.pid):
        with suppress(ProcessLookupError):
            os.kill(child, signal.SIGKILL)
    return nspawn.poll() is not None


def _control_group_tops() -> list[Path]:
    """Those in which systemd tracks processes."""
    top = Path("/sys/fs/cgroup")
    return [
        each for each in (top, top / "systemd", top / "unified") if (each / "cgroup.procs").exists()
    ]


def _add_hadoop(machine: Machine, jdk: Path) -> None:
    machine.run(
        f"hostname {machine.name};"
        f"useradd --create-home --shell /bin/bash {HADOOP_USER};"
        f"mkdir -p /opt/hadoop {HADOOP_CONF}; ln -s /mnt/jars /opt/hadoop/lib;"
        f"ln -sf {jdk}/bin/java /usr/local/bin/java"
    )
    script = _HADOOP_SCRIPT.format(conf=HADOOP_CONF, jdk=jdk, options=" ".join(QUICK_JVM))
    machine.write("/usr/local/bin/hadoop", script)
    machine.write("/usr/local/bin/sudo", '#!/bin/sh\nexec "$@"\n')
    hdfs = {
        **PROMPT_REPAIR,
        **NOTICE_LOST_FILES,
        "dfs.namenode.name.dir": f"/home/{HADOOP_USER}/name",
        "dfs.datanode.data.dir": f"/home/{HADOOP_USER}/data",
    }
    files = {
        "core-site.xml": to_xml({"fs.defaultFS": f"hdfs://{MASTER}:8020"}),
        "hdfs-site.xml": to_xml(hdfs),
        "hadoop-env.sh": "",
        "log4j.properties": _LOG4J,
        "hadoop-metrics2.properties": "*.period=1\n",
    }
    for name, text in files.items():
        machine.write(f"{HADOOP_CONF}/{name}", text)
    machine.run(
        f"chmod +x /usr/local/bin/hadoop /usr/local/bin/sudo; chown -R {HADOOP_USER} {HADOOP_CONF}"
    )
