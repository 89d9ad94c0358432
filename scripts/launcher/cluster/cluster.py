"""Starts, stops and kills a cluster's processes."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path

from launcher import paths
from launcher.cluster.block_files import BlockFiles, finalized_files
from launcher.cluster.credentials import make_hadoop_credentials, make_stripeline_certificates
from launcher.cluster.guard import Guard
from launcher.cluster.hadoop_conf import our_client_settings, write_client_conf
from launcher.cluster.hadoop_services import DataNode, NameNode
from launcher.cluster.hdfs_client import BUILT_IN_POLICIES, BlockGroup, HdfsClient
from launcher.cluster.kdc import Kdc
from launcher.cluster.layout import Layout
from launcher.cluster.ports import reserved_ports
from launcher.cluster.process import stop_all
from launcher.cluster.service import Service
from launcher.cluster.spec import Hosts, Settings, Spec
from launcher.cluster.stripeline_services import Coordinator, Helper, Redis
from launcher.errors import LauncherError
from launcher.shell import exclusive
from launcher.signals import uninterrupted
from launcher.toolchain.hadoop import QUICK_JVM
from launcher.waiting import wait_for

_READY_SECONDS = 300


class Cluster:
    """All state is in the folder, so any script can take over from the one that ran `up`."""

    def __init__(self, layout: Layout) -> None:
        spec = layout.spec
        nodes = range(spec.datanodes)
        self.layout = layout
        self.hdfs = HdfsClient(layout)
        self.namenode = NameNode(layout)
        self.standby_namenode = NameNode(layout, "standby-namenode")
        self.coordinator = Coordinator(layout)
        self.standby_coordinator = Coordinator(layout, "standby-coordinator")
        self.redis = Redis(layout)
        self.guard = Guard(layout)
        self.datanodes = [DataNode(layout, node) for node in nodes if spec.with_hdfs]
        self.helpers = [Helper(layout, node) for node in nodes if spec.with_stripeline]
        masters = {
            Kdc(layout): spec.has_kerberos,
            self.redis: spec.with_stripeline and not spec.private_redis,
            self.coordinator: spec.with_stripeline,
            self.standby_coordinator: spec.with_standby_coordinator,
            self.namenode: spec.with_hdfs,
            self.standby_namenode: spec.with_standby_namenode,
        }
        self._masters = [service for service, is_used in masters.items() if is_used]
        self.services: list[Service] = [*self._masters, *self.helpers, *self.datanodes]
        if spec.with_guard:
            self.services.append(self.guard)

    @staticmethod
    def open(directory: Path) -> "Cluster":
        layout = Layout.load(directory.resolve())
        if layout is None:
            raise LauncherError(f"there is no cluster in {directory}; run `up` first")
        return Cluster(layout)

    @staticmethod
    def up(directory: Path, spec: Spec, hosts: Hosts | None = None) -> "Cluster":
        """Starts whatever is not running, and returns when all of it is ready.

        On failure it stops what it started.
        """
        directory = directory.resolve()
        if ":" in str(directory):
            raise LauncherError(f"Java cannot have {directory} on a class path: it holds a colon")
        with exclusive(directory / "lock"):
            saved = Layout.load(directory)
            ports: AbstractContextManager[int]
            if saved and Cluster(saved).running():
                if saved.spec != spec:
                    raise LauncherError(f"{directory} is up with other options; run `down` first")
                ports = nullcontext(saved.base_port)
            else:
                ports = reserved_ports(saved.base_port if saved else None)
            with ports as base_port:
                cluster = Cluster(Layout(directory, spec, base_port, hosts))
                cluster._bring_up()
        return cluster

    def down(self) -> None:
        # Masters go last, so that no node waits for one while it shuts down.
        with uninterrupted():
            stop_all([service.process for service in self.services if service not in self._masters])
            for master in reversed(self._masters):
                stop_all([master.process])

    def service(self, name: str) -> Service:
        for service in self.services:
            if service.name == name:
                return service
        names = ", ".join(service.name for service in self.services)
        raise LauncherError(f"this cluster has no process {name}; it has {names}")

    def running(self) -> list[Service]:
        return [service for service in self.services if service.process.is_running()]

    def stopped(self) -> list[Service]:
        return [service for service in self.services if not service.process.is_running()]

    def start(
        self,
        *services: Service,
        settings: Settings | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        """Returns when the services are ready and known to those others that are running."""
        running = self.running()
        self.namenode.expected_datanodes = sum(
            datanode in running or datanode in services for datanode in self.datanodes
        )
        # Nodes back off from a master that is not there yet, so masters go first.
        for master in (service for service in self._masters if service in services):
            master.launch(settings, env)
            self._await_logged([master], master.ready_line)
        if self.layout.spec.with_standby_namenode and self.namenode in services:
            self._activate_namenode()
        nodes = [service for service in services if service not in self._masters]
        for node in nodes:
            node.launch(settings, env)
        for node in nodes:
            self._await_logged([node], node.ready_line)
        if self.namenode.process.is_running():
            self._await_hdfs(services)
            # A plugin attaches only once its DataNode has registered.
            self._await_plugins(self.datanodes if self.namenode in services else services)
        if self.coordinator.process.is_running():
            self._await("the helpers and plugins to report", self._helpers_report, services)
            # On links of their own, probes would disturb what is measured next.
            if self.layout.hosts:
                self.await_survey()

    def await_survey(self) -> None:
        self._await("the probes to end", lambda: not self.coordinator.links()["surveying"], [])

    def restart(self, service: Service, settings: Settings | None = None) -> None:
        stop_all([service.process])
        self.start(service, settings=settings)

    def fail_over(self) -> None:
        """Kills the active NameNode. From then on, `namenode` is the other one."""
        self.namenode.process.kill()
        self.namenode, self.standby_namenode = self.standby_namenode, self.namenode
        self._activate_namenode()

    def _activate_namenode(self) -> None:
        self.hdfs.tool("haadmin", "-transitionToActive", "--forceactive", self.namenode.name)
        self.hdfs.address = self.namenode.http_address

    def block_files(self, group: BlockGroup, index: int) -> BlockFiles:
        """The files of a live replica."""
        return finalized_files(self.datanodes[group.holders[index]], group, index)

    def cli_environment(self) -> dict[str, str]:
        """Points the CLI at this cluster."""
        environment = self.coordinator.cli_environment()
        if self.datanodes:
            environment["STRIPELINE_HADOOP_CLASSPATH"] = self.hdfs.classpath(stock=False)
        return environment

    def quick_cli_environment(self) -> dict[str, str]:
        """The same, for commands whose JVM is not timed."""
        return {**self.cli_environment(), "JAVA_TOOL_OPTIONS": " ".join(QUICK_JVM)}

    def prepare(self) -> None:
        """Writes the files that `start` and clients need. `up` includes it."""
        layout = self.layout
        layout.save()
        if layout.spec.has_kerberos:
            make_hadoop_credentials(layout)
        if layout.spec.has_tls:
            make_stripeline_certificates(layout)
        write_client_conf(layout, layout.client_conf, {})
        write_client_conf(layout, layout.our_client_conf, our_client_settings(layout))
        if self.datanodes and self.helpers:
            layout.plugin_jar.parent.mkdir(exist_ok=True)
            layout.plugin_jar.unlink(missing_ok=True)
            shutil.copy(paths.PLUGIN_JAR, layout.plugin_jar)

    def _bring_up(self) -> None:
        self.prepare()
        stopped = self.stopped()
        try:
            self.start(*stopped)
            if self.namenode in stopped:
                for policy in BUILT_IN_POLICIES:
                    self.hdfs.enable_policy(policy)
        except BaseException:
            with uninterrupted():
                for service in stopped:
                    service.process.kill()
            raise

    def _await_hdfs(self, started: Sequence[Service]) -> None:
        datanodes = [datanode for datanode in self.datanodes if datanode in started]
        self._await_logged(datanodes, DataNode.reported_line)
        namenode = self.namenode
        if namenode in started:
            self._await(
                "the DataNodes to register and safe mode to end",
                lambda: (
                    namenode.live_datanodes() >= namenode.expected_datanodes
                    and not namenode.is_in_safe_mode()
                ),
                started,
            )

    def _await_plugins(self, started: Sequence[Service]) -> None:
        """Asks the DataNodes themselves: the coordinator may still show an earlier process."""
        for datanode, helper in zip(self.datanodes, self.helpers, strict=False):
            pair = (datanode, helper)
            if set(pair) & set(started) and all(half.process.is_awake() for half in pair):
                self._await(f"the plugin of {datanode.name} to attach", datanode.is_attached, pair)

    def _helpers_report(self) -> bool:
        """Whether each awake helper is alive, with a plugin and a rack if its DataNode is too."""
        alive = {h["name"]: h for h in self.coordinator.status()["helpers"] if h["alive"]}
        expects_plugins = bool(self.datanodes) and self.namenode.process.is_running()
        attached = {
            name
            for name, helper in alive.items()
            if helper["datanode_id"]
            and (self.layout.spec.racks == 1 or helper["rack_from_namenode"])
        }
        return all(
            helper.name in alive
            and (
                helper.name in attached
                or not (expects_plugins and self.datanodes[helper.node].process.is_awake())
            )
            for helper in self.helpers
            if helper.process.is_awake()
        )

    def _await_logged(self, services: Sequence[Service], line: str) -> None:
        for service in services:
            logged = partial(service.has_logged, line)
            self._await(f'{service.name} to log "{line}"', logged, services)

    def _await(self, what: str, holds: Callable[[], bool], needed: Sequence[Service]) -> None:
        """Fails at once if one of the `needed` dies."""

        def probe() -> bool:
            for service in needed:
                service.check_running()
            return holds()

        wait_for(f"{what} in {self.layout.directory}", probe, timeout_seconds=_READY_SECONDS)


@contextmanager
def running_cluster(directory: Path, spec: Spec, hosts: Hosts | None = None) -> Iterator[Cluster]:
    cluster = Cluster.up(directory, spec, hosts)
    try:
        yield cluster
    finally:
        cluster.down()


@contextmanager
def scratch_directory(purpose: str) -> Iterator[Path]:
    """A folder that is removed afterwards. It is under build/ because /tmp may be memory."""
    paths.BUILD.mkdir(exist_ok=True)
    directory = Path(tempfile.mkdtemp(prefix=f"{purpose}-", dir=paths.BUILD))
    try:
        yield directory
    finally:
        with uninterrupted():
            shutil.rmtree(directory)
