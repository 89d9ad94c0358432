"""The README's own commands add Stripeline to a running HDFS, and take it out again."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from install import readme
from install.machines import HADOOP_CONF, HADOOP_USER, MASTER, Machine, hadoop_machines
from launcher import paths
from launcher.cluster import web
from launcher.cluster.hdfs_client import RS_3_2, TOOLS
from launcher.errors import LauncherError
from launcher.hosts.network import inside
from launcher.shell import capture
from launcher.toolchain.debian_root import clean_root
from launcher.waiting import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")]

_ADD, _TARBALL, _SOURCE, _REMOVE = (
    "Add it to a cluster",
    "Without root",
    "From source",
    "Take it out",
)
_STRIPELINE = f"stripeline --coordinator {MASTER}:9892"
_SERVER = "org.apache.hadoop.hdfs.server"
_BLOCK_FILES = "find data -path '*/finalized/*' -name 'blk_-*' | sort"


class Site:
    """A running stock HDFS with one coded file. It has a block on every worker."""

    def __init__(self, machines: Sequence[Machine]) -> None:
        self.machines = machines
        self.master, *self.workers = machines
        self.master.run(f"hadoop {_SERVER}.namenode.NameNode -format", HADOOP_USER)
        self.master.run(_start("namenode.NameNode"))
        _on_each(self.workers, lambda worker: worker.run(_start("datanode.DataNode")))
        self._await_datanodes()
        self._tool("ec", f"-enablePolicy -policy {RS_3_2.name}")
        self._tool("ec", f"-setPolicy -path / -policy {RS_3_2.name}")
        self.master.run("head -c 3M /dev/urandom > file", HADOOP_USER)
        self._tool("dfs", "-put file /")

    def add_plugin(self, command: str) -> None:
        def add(worker: Machine) -> None:
            script, datanodes, _ = worker.run(command, HADOOP_USER).split("\n\n")
            worker.run(f"cp {HADOOP_CONF}/hdfs-site.xml stock-site.xml", HADOOP_USER)
            worker.write(f"{HADOOP_CONF}/hadoop-env.sh", script)
            site = worker.run("cat stock-site.xml", HADOOP_USER)
            added = site.replace("</configuration>", f"{datanodes}\n</configuration>")
            worker.write(f"{HADOOP_CONF}/hdfs-site.xml", added)

        _on_each(self.workers, add)
        self.restart_datanodes()

    def remove_plugin(self) -> None:
        for worker in self.workers:
            worker.run(f"cp stock-site.xml {HADOOP_CONF}/hdfs-site.xml", HADOOP_USER)
        self.restart_datanodes()

    def restart_datanodes(self) -> None:
        _on_each(self.workers, lambda worker: worker.run("systemctl restart DataNode"))
        self._await_datanodes()

    def lose_and_await_a_block(self, worker: Machine) -> None:
        def digests() -> str:
            return worker.run(f"{_BLOCK_FILES} | xargs -r sha256sum", HADOOP_USER)

        before = digests()
        assert len(before.splitlines()) == 2
        worker.run(f"{_BLOCK_FILES} | xargs rm", HADOOP_USER)
        wait_for("the block to be rebuilt", lambda: digests() == before, poll_seconds=1)

    def assert_healthy(self) -> None:
        assert "is HEALTHY" in self._tool("fsck", "/")
        self._tool("dfs", "-cat /file | cmp - file")

    def counts(self, bean: str, name: str) -> list[int]:
        """An attribute, from each DataNode that has the bean."""
        with inside(self.master.host.namespace):
            answers = [web.jmx_beans(f"{w.host.address}:9864", bean, None) for w in self.workers]
        return [each[name] for beans in answers for each in beans if name in each]

    def _tool(self, tool: str, arguments: str) -> str:
        return self.master.run(f"hadoop {TOOLS[tool]} {arguments}", HADOOP_USER)

    def _await_datanodes(self) -> None:
        def have_reported() -> bool:
            states = self.counts("Hadoop:service=DataNode,name=DataNodeInfo", "BPServiceActorInfo")
            running = [state for state in states if '"ActorState":"RUNNING"' in state]
            return len(running) == len(self.workers)

        _eventually("the DataNodes to register", have_reported)


def test_the_deb_on_a_clean_debian(built: dict[str, Path], folder: Path, hadoop: str) -> None:
    package, *daemons = readme.blocks(_ADD)
    with _site(clean_root(), folder, hadoop, built[".deb"]) as site:
        for machine in site.machines:
            machine.run("ln -s /mnt/*.deb .")
            readme.follow(machine, "root", package)
        assert (
            site.master.run(
                "systemd-analyze verify --man=no /usr/lib/systemd/system/stripeline-* 2>&1"
            )
            == ""
        )
        _use(site, "root", daemons, readme.command(_ADD, "hadoop-settings"))
        _remove(site, "root", readme.blocks(_REMOVE)[0])


def test_the_rpm(built: dict[str, Path], folder: Path, hadoop: str) -> None:
    """On copies of this host, whose rpm knows of no other package and stands in for dnf."""
    with _site(Path("/"), folder, hadoop, built[".rpm"]) as site:
        for machine in site.machines:
            machine.run("rpm --install --nodeps /mnt/*.rpm")
        _use(site, "root", readme.blocks(_ADD)[1:], readme.command(_ADD, "hadoop-settings"))
        removal = readme.blocks(_REMOVE)[0]
        _remove(site, "root", removal.replace("apt purge", "rpm --erase"))


def test_the_tarball_as_another_user(built: dict[str, Path], folder: Path, hadoop: str) -> None:
    unpack, *daemons = readme.blocks(_TARBALL)
    with _site(clean_root(), folder, hadoop, built[".gz"]) as site:
        for machine in site.machines:
            machine.run("cp /mnt/*.tar.gz .", HADOOP_USER)
            readme.follow(machine, HADOOP_USER, unpack)
            machine.run("rm ./*.tar.gz", HADOOP_USER)
        _use(site, HADOOP_USER, daemons, readme.command(_TARBALL, "hadoop-settings"))
        _remove(site, HADOOP_USER, readme.blocks(_REMOVE)[1])


def test_a_clone_of_a_git_url(folder: Path, hadoop: str) -> None:
    """The machines are copies of this host, which builds the last commit for all of them."""
    build, install = readme.blocks(_SOURCE)
    environment = {name: value for name, value in os.environ.items() if "STRIPELINE" not in name}
    home = paths.BUILD / "clone"  # The compiler's cache needs the same path each time.
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    script = build.replace("URL", paths.ROOT.as_uri())
    capture(["sh", "-c", script], cwd=home, env=environment, timeout_seconds=3600)
    with _site(Path("/"), folder, hadoop) as site:
        for machine in site.machines:
            machine.run(f"ln -s {home}/stripeline .")
            readme.follow(machine, "root", install)
        _use(site, "root", readme.blocks(_ADD)[1:], readme.command(_ADD, "hadoop-settings"))
        _remove(site, "root", readme.blocks(_REMOVE)[2])
    shutil.rmtree(home)


@contextmanager
def _site(root: Path, folder: Path, hadoop: str, *files: Path) -> Iterator[Site]:
    shared = folder / "shared"
    shared.mkdir()
    for file in files:
        shutil.copy(file, shared)
    with hadoop_machines(root, shared, hadoop, RS_3_2.data_units + RS_3_2.parity_units) as machines:
        try:
            yield Site(machines)
        except BaseException:
            for machine in machines[:2]:
                print(machine.run("journalctl | grep -v runuser | tail -n 30"))
                print(machine.run("tail /home/*/stripeline/*.log || true"))
            raise


def _use(site: Site, user: str, daemons: Sequence[str], settings_command: str) -> None:
    """`daemons` are the blocks for the coordinator, and then as many for a helper."""
    readme.follow(site.master, user, *daemons[: len(daemons) // 2])
    for worker in site.workers:
        readme.follow(worker, user, *daemons[len(daemons) // 2 :])
    site.add_plugin(settings_command)
    worker = site.workers[0]
    _eventually("the doctor", lambda: worker.run(readme.command(_ADD, "doctor"), HADOOP_USER))

    site.lose_and_await_a_block(worker)
    wait_for(
        "a pipelined repair",
        lambda: (
            json.loads(worker.run(f"{_STRIPELINE} status --json", HADOOP_USER))["repairs"][
                "pipelined"
            ]
            == 1
        ),
    )
    assert site.counts("io.stripeline:type=Plugin", "StockTasks") == [0] * len(site.workers)
    assert (
        sum(site.counts("Hadoop:service=DataNode,name=DataNodeActivity-*", "ReadBlockOpNumOps"))
        == 0
    )


def _remove(site: Site, user: str, removal: str) -> None:
    site.remove_plugin()
    check = readme.command(_REMOVE, "--uninstall").replace("stripeline", _STRIPELINE)
    _eventually("the doctor's consent", lambda: site.workers[0].run(check, HADOOP_USER))
    for machine in site.machines:
        readme.follow(machine, user, removal)
        machine.write(f"{HADOOP_CONF}/hadoop-env.sh", "")

    site.restart_datanodes()
    assert site.counts("io.stripeline:type=Plugin", "StockTasks") == []
    site.lose_and_await_a_block(site.workers[1])
    site.assert_healthy()
    for machine in site.machines:
        tops = "/etc /home /run /usr/bin /usr/lib /usr/local /usr/share /var/lib"
        assert machine.run(f"find {tops} -path '*stripeline*' ! -type d") == ""
        assert not re.search("stripeline|redis", machine.run("cat /proc/[0-9]*/comm || true"))


def _start(main_class: str) -> str:
    unit = main_class.rpartition(".")[2]
    return f"systemd-run --unit={unit} --uid={HADOOP_USER} hadoop {_SERVER}.{main_class}"


def _on_each(machines: Sequence[Machine], action: Callable[[Machine], object]) -> None:
    with ThreadPoolExecutor(len(machines)) as pool:
        list(pool.map(action, machines))


def _eventually(what: str, attempt: Callable[[], object]) -> None:
    """If it never succeeds, its own failure is the test's."""

    def succeeds() -> object:
        with suppress(LauncherError):
            return attempt()
        return False

    with suppress(LauncherError):
        wait_for(what, succeeds, poll_seconds=1)
        return
    assert attempt(), what
