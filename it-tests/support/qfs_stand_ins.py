"""Real relays and helpers, between stand-ins for QFS's servers that hold one golden group."""

import re
import socket
import socketserver
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial

from launcher.cluster.cluster import Cluster
from launcher.cluster.qfs_client import CHUNK_BYTES, Message
from launcher.cluster.qfs_cluster import attached_servers
from launcher.cluster.qfs_services import Chunkserver, Endpoint, Metaserver, Relay
from launcher.waiting import wait_for
from support.qfs_golden import Case, captured

Answer = Callable[[Message], tuple[dict[str, object], bytes]]


class Peer:
    """One end of a connection."""

    def __init__(self, connection: socket.socket) -> None:
        connection.settimeout(30)
        self._connection = connection
        self.stream = connection.makefile("rb")

    def send(self, message: Message) -> None:
        self._connection.sendall(message.head + message.body)

    def receive(self) -> Message:
        return Message.read(self.stream)

    def close(self) -> None:
        self.stream.close()
        self._connection.close()


def edited(message: Message, **values: int) -> Message:
    """Sets numbers by their keys in the message's own format, with `_` for `-`."""
    head = message.head.decode()
    for key, value in values.items():
        text = f"{value:x}" if "c" in message.fields else f" {value}"
        head, count = re.subn(f"(?m)^({key.replace('_', '-')}:)[^\r]*", rf"\g<1>{text}", head)
        assert count == 1, key
    return Message(head.encode(), message.body)


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def __init__(self, address: Endpoint, answer: Answer) -> None:
        super().__init__(address, socketserver.BaseRequestHandler)
        self._answer = answer
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def finish_request(self, request: socket.socket, _address: Endpoint) -> None:
        peer = Peer(request)
        with suppress(EOFError, OSError):
            while call := peer.receive():
                fields, body = self._answer(call)
                peer.send(Message.of("OK", {"Cseq": call.fields["Cseq"], **fields}, body))


class StandIns:
    """Node i has chunk i. Each link's two ends are the test's to play."""

    def __init__(self, cluster: Cluster, case: Case, stack: ExitStack) -> None:
        layout = cluster.layout
        self.cluster = cluster
        self.case = case
        self.lost: set[int] = set()
        self.sizes = {index: chunk["length"] for index, chunk in case.chunks.items()}
        self.is_being_written = False
        self.metaserver = Metaserver(layout)
        self.servers = [Chunkserver(layout, node) for node in case.chunks]
        self.relays = [Relay(layout, node) for node in case.chunks]
        self._stack = stack
        self._listener = stack.enter_context(socket.create_server(self.metaserver.for_chunkservers))
        self._serve(self.metaserver.for_clients, self._answer_client)
        self.files = {}
        for index, file in case.unpack(layout.directory).items():
            server = self.servers[index]
            server.chunk_dir.mkdir(parents=True, exist_ok=True)
            self.files[index] = file.replace(server.chunk_dir / file.name)
            self._serve(server.address, partial(self._answer_size, index))
            self.relays[index].launch()
            stack.callback(self.relays[index].process.kill)
        for relay in self.relays:
            wait_for(f"{relay.name} to start", partial(relay.has_logged, relay.ready_line))

    def dial(self, address: Endpoint) -> Peer:
        return self._keep(socket.create_connection(address))

    def connect(self, node: int) -> tuple[Peer, Peer]:
        """The chunkserver's end and the metaserver's."""
        return self.dial(self.relays[node].address), self._keep(self._listener.accept()[0])

    def attach_all(self, capture: str) -> list[tuple[Peer, Peer]]:
        """Plays the capture's start-up on every link."""
        hello, *rest = captured(capture)[:4]
        links = [self.connect(server.node) for server in self.servers]
        for server, (chunkserver, metaserver) in zip(self.servers, links, strict=True):
            own = (hello[0], edited(hello[1], Chunk_server_port=server.address[1]))
            for sender, message in (own, *rest):
                pass_through(sender, message, chunkserver, metaserver)
        wait_for("the relays", lambda: len(attached_servers(self.cluster)) == len(self.servers))
        return links

    def _keep(self, connection: socket.socket) -> Peer:
        peer = Peer(connection)
        self._stack.callback(peer.close)
        return peer

    def _serve(self, address: Endpoint, answer: Answer) -> None:
        self._stack.callback(self._stack.enter_context(_Server(address, answer)).shutdown)

    def _answer_size(self, index: int, call: Message) -> tuple[dict[str, object], bytes]:
        is_here = int(call.fields["Chunk-handle"]) == self.case.chunks[index]["chunk_id"]
        return {"Status": 0 if is_here else -9, "Size": self.sizes[index]}, b""

    def _answer_client(self, call: Message) -> tuple[dict[str, object], bytes]:
        if call.name == "LOOKUP_PATH":
            saved = f"/.stripeline-writes/{self.case.facts['file_id']}.0"
            exists = self.is_being_written and call.fields["Pathname"] == saved
            return {"Status": 0 if exists else -2, "File-handle": 99}, b""
        entries = [
            f"{index * CHUNK_BYTES} {chunk['chunk_id']} {chunk['version']} "
            + ("0" if index in self.lost else "1 {} {}".format(*self.servers[index].address))
            for index, chunk in self.case.chunks.items()
        ][: int(call.fields["Max-chunks"])]
        return {"Status": 0, "Num-chunks": len(entries)}, " ".join(entries).encode()


def pass_through(sender: str, message: Message, chunkserver: Peer, metaserver: Peer) -> None:
    is_outbound = sender.startswith("from chunkserver")
    (chunkserver if is_outbound else metaserver).send(message)
    assert (metaserver if is_outbound else chunkserver).receive() == message
