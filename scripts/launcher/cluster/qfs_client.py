"""A QFS cluster as its own tools and its RPCs show it."""

import os
import socket
import subprocess
from dataclasses import dataclass
from io import BufferedIOBase

from launcher.cluster.qfs_services import Endpoint
from launcher.errors import LauncherError
from launcher.shell import Command, capture
from launcher.toolchain.qfs import qfs_program
from launcher.units import MIB

CHUNK_BYTES = 64 * MIB
HEADER_BYTES = 16384
# Options of cptoqfs.
QCRS_6_3 = ("-S",)
REPLICATED = ("-r", "3")


@dataclass(frozen=True)
class Message:
    head: bytes
    body: bytes = b""

    @staticmethod
    def read(stream: BufferedIOBase) -> "Message":
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            if not (line := stream.readline()):
                raise EOFError
            head += line
        fields = Message(head).fields
        size = int(fields.get("l", "0"), 16) if "c" in fields else fields.get("Content-length", 0)
        return Message(head, stream.read(int(size)))

    @staticmethod
    def of(name: str, fields: dict[str, object], body: bytes = b"") -> "Message":
        """In the long format."""
        length = {"Content-length": len(body)} if body else {}
        lines = "".join(f"{key}: {value}\r\n" for key, value in {**fields, **length}.items())
        return Message(f"{name}\r\n{lines}\r\n".encode(), body)

    @property
    def name(self) -> str:
        return self.head.split()[0].decode()

    @property
    def fields(self) -> dict[str, str]:
        pairs = (line.partition(":") for line in self.head.decode().split("\r\n")[1:] if line)
        return {key: value.strip() for key, _, value in pairs}


@dataclass(frozen=True)
class Chunk:
    position: int
    file_name: str
    servers: list[Endpoint]


class QfsClient:
    def __init__(self, metaserver: Endpoint) -> None:
        self._metaserver = metaserver
        self._options = ["-s", metaserver[0], "-p", str(metaserver[1])]

    def url(self, path: str) -> str:
        return "qfs://{}:{}{}".format(*self._metaserver, path)

    def call(self, name: str, fields: dict[str, object]) -> Message:
        common = {"Cseq": 1, "Version": "KFS/1.0", "Client-Protocol-Version": 116}
        user = {"UserId": os.getuid(), "GroupId": os.getgid()}
        with socket.create_connection(self._metaserver, timeout=30) as connection:
            connection.sendall(Message.of(name, {**common, **user, **fields}).head)
            with connection.makefile("rb") as stream:
                return Message.read(stream)

    def attributes(self, path: str) -> dict[str, str]:
        """Empty if there is no such file."""
        fields = self.call("LOOKUP_PATH", {"Root File-handle": 2, "Pathname": path}).fields
        return fields if fields["Status"] == "0" else {}

    def names_in(self, path: str) -> list[str]:
        if not (directory := self.attributes(path)):
            return []
        listing = self.call("READDIR", {"Directory File-handle": directory["File-handle"]})
        return sorted(set(listing.body.decode().splitlines()) - {".", ".."})

    def chunks(self, path: str) -> list[Chunk]:
        file = self.attributes(path)["File-handle"]
        layout = self.call("GETLAYOUT", {"File-handle": file, "Continue-if-no-replicas": 1})
        words = iter(layout.body.decode().split())
        chunks = []
        for offset in words:
            name = f"{file}.{next(words)}.{next(words)}"
            servers = [(next(words), int(next(words))) for _ in range(int(next(words)))]
            chunks.append(Chunk(int(offset) // CHUNK_BYTES, name, servers))
        return chunks

    def write(self, path: str, content: bytes, *options: str) -> None:
        self._copy("cptoqfs", ["-k", path, *options], content)

    def read(self, path: str) -> bytes:
        return self._copy("cpfromqfs", ["-k", path, "-R", "1", "-D", "1"], b"")

    def shell(self, *arguments: str) -> str:
        return capture([qfs_program("qfs"), "-fs", self.url(""), *arguments])

    def counters(self) -> list[dict[str, str]]:
        """One row for each live chunkserver."""
        head, *rows = self.call("GET_CHUNK_SERVERS_COUNTERS", {}).body.decode().splitlines() or [""]
        return [dict(zip(head.split(","), row.split(","), strict=False)) for row in rows]

    def live_servers(self) -> set[Endpoint]:
        listing = self.call("UPSERVERS", {}).body.decode().splitlines()
        return {(host, int(port)) for host, port in map(str.split, listing)}

    def _copy(self, tool: str, arguments: list[str], content: bytes) -> bytes:
        command: Command = [qfs_program(tool), *self._options, "-d", "-", *arguments]
        done = subprocess.run(command, input=content, capture_output=True, timeout=300, check=False)
        if done.returncode != 0:
            raise LauncherError(f"{tool} failed:\n{done.stderr.decode(errors='replace')[-2000:]}")
        return done.stdout
