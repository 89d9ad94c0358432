"""QFS's servers, and our relay between them."""

import os
from pathlib import Path

from launcher import paths
from launcher.cluster.layout import Layout
from launcher.cluster.service import Service
from launcher.cluster.spec import Settings
from launcher.cluster.stripeline_services import configured_command
from launcher.shell import Command, capture
from launcher.toolchain.qfs import qfs_program

Endpoint = tuple[str, int]


def endpoint(address: str) -> Endpoint:
    host, _, port = address.partition(":")
    return host, int(port)


class Metaserver(Service):
    ready_line = "start servicing"

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout, "metaserver", layout.master)
        self.for_clients = endpoint(layout.master_address("metaserver"))
        self.for_chunkservers = endpoint(layout.master_address("metaserver-chunkservers"))

    def configure(self, overrides: Settings) -> Command:
        settings: Settings = {
            "clientIp": self.host.address,
            "clientPort": self.for_clients[1],
            "chunkServerIp": self.host.address,
            "chunkServerPort": self.for_chunkservers[1],
            "cpDir": "checkpoints",
            "logDir": "logs",
            "rootDirUser": os.getuid(),
            "rootDirGroup": os.getgid(),
            "rootDirMode": "0777",
            "bufferPool.partitionBuffers": 32768,
            "rebalancingEnabled": 0,
            "dumpsterCleanupDelaySec": 1,
            # To avoid a busy server, QFS would put two chunks of a group on another.
            **{f"maxGood{kind}LoadRatio": 1_000_000 for kind in ("Candidate", "Master", "Slave")},
            "CSCountersUpdateInterval": 0,
            # So that recovery comes promptly.
            "chunkServer.heartbeatInterval": 3,
            "recoveryInterval": 1,
            "replicationCheckInterval": 1,
            "leaseCleanupInterval": 1,
            "leaseOwnerDownExpireDelay": 1,
            "serverDownReplicationDelay": 20,
            **overrides,
        }
        file = _write_properties(self, "metaServer", settings)
        if not (self.directory / "checkpoints").exists():
            (self.directory / "checkpoints").mkdir()
            (self.directory / "logs").mkdir()
            create: Command = [qfs_program("metaserver"), "-c", file]
            capture([*self.host.command_prefix(), *create], cwd=self.directory)
        return [qfs_program("metaserver"), file]


class Chunkserver(Service):
    ready_line = "cluster key: "

    def __init__(self, layout: Layout, node: int) -> None:
        super().__init__(layout, f"chunkserver-{node}", layout.host(node))
        self.node = node
        self.address = endpoint(layout.node_address(node, "transfer"))
        self.chunk_dir = self.directory / "chunks"

    def configure(self, overrides: Settings) -> Command:
        layout = self.layout
        host, port = Metaserver(layout).for_chunkservers
        self.chunk_dir.mkdir(exist_ok=True)
        settings: Settings = {
            "metaServer.hostname": layout.host_alias(self.node)
            if layout.spec.with_stripeline
            else host,
            "metaServer.port": port,
            "hostname": self.address[0],
            "clientIp": self.address[0],
            "clientPort": self.address[1],
            "rackId": self.node,
            "chunkDir": str(self.chunk_dir),
            # Stock then reads from the page cache, as helpers do.
            "bufferedIo": 1,
            "ioBufferPool.partitionBufferCount": 65536,
            **overrides,
        }
        return [qfs_program("chunkserver"), _write_properties(self, "chunkServer", settings)]


class Relay(Service):
    ready_line = " is ready"
    attached_line = "attached to the helper"

    def __init__(self, layout: Layout, node: int) -> None:
        super().__init__(layout, f"relay-{node}", layout.host(node))
        self.node = node
        self.address = (layout.host_alias(node), Metaserver(layout).for_chunkservers[1])

    def configure(self, overrides: Settings) -> Command:
        layout = self.layout
        settings: Settings = {
            "metaserver": layout.master_address("metaserver-chunkservers"),
            "metaserver_client_port": Metaserver(layout).for_clients[1],
            "listen": "{}:{}".format(*self.address),
            "socket": layout.helper_socket(self.node),
            "chunk_dirs": str(Chunkserver(layout, self.node).chunk_dir),
            **overrides,
        }
        return configured_command(self, paths.QFS_RELAY, settings)


def _write_properties(service: Service, prefix: str, own: Settings) -> Path:
    settings = {
        "clusterKey": "stripeline",
        "msgLogWriter.logLevel": "INFO",
        **own,
    }
    file = service.directory / "settings.prp"
    file.write_text("".join(f"{prefix}.{key} = {value}\n" for key, value in settings.items()))
    return file
