"""Chunk files and RPCs that real QFS has made."""

import json
import re
import struct
import tarfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from launcher.cluster.qfs_client import HEADER_BYTES, Message

_GOLDEN = Path(__file__).parents[1] / "qfs/golden"
_CHECKSUM_BLOCK = 65536


@dataclass(frozen=True)
class Case:
    facts: dict

    @property
    def chunks(self) -> dict[int, dict]:
        return {chunk["position"]: chunk for chunk in self.facts["chunks"]}

    @property
    def code(self) -> str:
        k, m = self.facts["k"], self.facts["m"]
        return f"{'raid6' if m == 2 else self.facts['striper']}-{k}-{m}"

    def unpack(self, folder: Path) -> dict[int, Path]:
        files = {index: folder / chunk["file_name"] for index, chunk in self.chunks.items()}
        with tarfile.open(_GOLDEN / self.facts["archive"]) as archive:
            for file in files.values():
                file.write_bytes(archive.extractfile(f"{self.facts['case']}/{file.name}").read())
        return files


CASES = {
    facts["case"]: Case(facts)
    for facts in json.loads((_GOLDEN / "manifest.json").read_text())["cases"]
}


def captured(name: str) -> list[tuple[str, Message]]:
    """Who sent what. Bodies were not kept, so they are filled with line ends and a TLS byte."""
    messages = []
    for part in (_GOLDEN / f"rpc/{name}.txt").read_text().split("\n## ")[1:]:
        sender, _, text = part.partition("\n")
        head = text.partition("\n\n")[0].rstrip("\n") + "\n\n"
        size = int(found[1]) if (found := re.search(r"#body (\d+)", text)) else 0
        body = (b"\r\n\r\n\x16" * size)[:size]
        messages.append((sender, Message(head.replace("\n", "\r\n").encode(), body)))
    return messages


def change_with_valid_checksums(chunk_file: Path) -> None:
    """Flips the first byte, and mends the header."""
    stored = bytearray(chunk_file.read_bytes())
    stored[HEADER_BYTES] ^= 0xFF
    block = stored[HEADER_BYTES : HEADER_BYTES + _CHECKSUM_BLOCK].ljust(_CHECKSUM_BLOCK, b"\0")
    struct.pack_into("<I", stored, 40, zlib.adler32(block))
    struct.pack_into("<Q", stored, 4400, zlib.adler32(stored[:4400]))
    chunk_file.write_bytes(stored)
