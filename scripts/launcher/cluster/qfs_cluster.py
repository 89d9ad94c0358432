"""Unmodified QFS, with or without a relay and a helper beside each chunkserver."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from launcher.cluster.cluster import Cluster, running_cluster
from launcher.cluster.process import stop_all
from launcher.cluster.qfs_client import HEADER_BYTES, Chunk, QfsClient
from launcher.cluster.qfs_services import Chunkserver, Metaserver, Relay
from launcher.cluster.service import Service
from launcher.cluster.spec import Hosts, Spec
from launcher.signals import uninterrupted
from launcher.waiting import wait_for

_LENGTH_FIELD = slice(32, 40)


class QfsCluster:
    def __init__(self, stripeline: Cluster) -> None:
        layout = stripeline.layout
        self.stripeline = stripeline
        self.metaserver = Metaserver(layout)
        self.client = QfsClient(self.metaserver.for_clients)
        self.chunkservers = [Chunkserver(layout, node) for node in range(layout.spec.datanodes)]
        self.relays = [Relay(layout, helper.node) for helper in stripeline.helpers]
        self.services: list[Service] = [self.metaserver, *self.relays, *self.chunkservers]

    def start_stopped(self) -> None:
        """Returns when every chunkserver is up, and known to its helper."""
        if stopped := self.stripeline.stopped():
            self.stripeline.start(*stopped)
        for stage in ([self.metaserver], self.relays, self.chunkservers):
            services = [service for service in stage if not service.process.is_running()]
            for service in services:
                service.launch()
            for service in services:
                wait_for(f"{service.name} to start", partial(_is_ready, service))
        self.await_servers()
        wait_for(
            "the chunkservers to report their space",
            lambda: all(row.get("Num-wr-drives") == "1" for row in self.client.counters()),
        )

    def await_servers(self) -> None:
        """Until QFS and the coordinator know which chunkservers run."""
        live = {server.address for server in self.chunkservers if server.process.is_running()}
        wait_for("the metaserver to list its servers", lambda: self.client.live_servers() == live)
        ids = {
            "{}:{}".format(*self.chunkservers[helper.node].address)
            for helper in self.stripeline.helpers
            if helper.process.is_running() and self.chunkservers[helper.node].address in live
        }
        if self.relays:
            wait_for("the relays to attach", lambda: attached_servers(self.stripeline) == ids)

    def kill(self, *servers: Chunkserver) -> None:
        for server in servers:
            server.process.kill()
        self.await_servers()

    def holder(self, chunk: Chunk) -> Chunkserver:
        return next(server for server in self.chunkservers if server.address == chunk.servers[0])

    def file_of(self, chunk: Chunk) -> Path:
        return self.holder(chunk).chunk_dir / chunk.file_name

    def settled_chunks(self, path: str) -> list[Chunk]:
        """Waits until each has a server, and is stable on its disk."""

        def look() -> list[Chunk]:
            chunks = self.client.chunks(path)
            is_whole = all(chunk.servers and self.file_of(chunk).exists() for chunk in chunks)
            return chunks if is_whole else []

        return wait_for(f"the chunks of {path} to settle", look)

    def remove_chunk(self, chunk: Chunk) -> None:
        """Its server starts again without it, which has the metaserver order a recovery."""
        server = self.holder(chunk)
        stop_all([server.process])
        self.file_of(chunk).unlink()
        server.launch()


def attached_servers(cluster: Cluster) -> set[str]:
    helpers = cluster.coordinator.status()["helpers"]
    return {
        helper["datanode_id"] for helper in helpers if helper["alive"] and helper["datanode_id"]
    }


def stored_form(chunk_file: Path) -> bytes:
    """Header and bytes, without the padding that a new chunk's file has for a while."""
    stored = chunk_file.read_bytes()
    return stored[: HEADER_BYTES + int.from_bytes(stored[_LENGTH_FIELD], "little")]


@contextmanager
def running_qfs(directory: Path, spec: Spec, hosts: Hosts | None = None) -> Iterator[QfsCluster]:
    """`spec` has no HDFS."""
    with running_cluster(directory, spec, hosts) as stripeline:
        cluster = QfsCluster(stripeline)
        try:
            cluster.start_stopped()
            yield cluster
        finally:
            with uninterrupted():
                for service in reversed(cluster.services):
                    service.process.kill()


def _is_ready(service: Service) -> bool:
    service.check_running()
    return service.has_logged(service.ready_line)
