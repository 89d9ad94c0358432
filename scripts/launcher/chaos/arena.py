"""The cluster that a campaign runs on: each node has a namespace and a disk of its own."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from launcher.chaos.schedule import NODES
from launcher.cluster.cluster import Cluster, running_cluster
from launcher.cluster.spec import Hosts, Spec
from launcher.hosts.loop_disks import mount_new_disk, unmount
from launcher.hosts.network import inside, private_network

_RACKS = 4
# On slow links work lasts long enough to be hit, and two cores can carry it.
_NODE_MBIT = 100
_MASTER_MBIT = 200
_HADOOP_SETTINGS = {
    "dfs.datanode.directoryscan.interval": 3,
    "dfs.blockreport.intervalMsec": 3000,
    "dfs.client.socket-timeout": 20_000,
    "dfs.namenode.acls.enabled": True,
}
_HELPER_SETTINGS = {"log_size": "16MiB"}


def disk_of(directory: Path, node: int) -> Path:
    return directory / "disks" / str(node)


@contextmanager
def running_arena(directory: Path, hadoop: str) -> Iterator[Cluster]:
    """The block, and the threads that it starts, run on the master's host."""
    spec = Spec(NODES, _RACKS, hadoop, _HADOOP_SETTINGS, _HELPER_SETTINGS, with_guard=True)
    with ExitStack() as stack:
        network = stack.enter_context(private_network())
        racks = [network.add_rack() for _ in range(_RACKS)]
        master = network.add_host(racks[0], _MASTER_MBIT)
        nodes = [network.add_host(racks[node % _RACKS], _NODE_MBIT) for node in range(NODES)]
        for node in range(NODES):
            stack.callback(unmount, disk_of(directory, node))
            _give_disk(directory, node)
        stack.enter_context(inside(master.namespace))
        yield stack.enter_context(running_cluster(directory, spec, Hosts(master, nodes)))


def _give_disk(directory: Path, node: int) -> None:
    """It holds all that the node stores, and not its logs."""
    disk = disk_of(directory, node)
    mount_new_disk(disk)
    for owner, folder in (("datanode", "data"), ("helper", "plain"), ("helper", "state")):
        (disk / folder).mkdir()
        link = directory / f"{owner}-{node}" / folder
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(disk / folder)
