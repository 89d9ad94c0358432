"""Fuzzes the reader of block traces. Takes a folder for its seeds, and then libFuzzer's options."""

import bz2
import gzip
import lzma
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["launcher"]):
    from launcher.bench.traces import Write, read_writes
    from launcher.errors import LauncherError

TRACES = (
    "title\n# A comment\n1,wdev,1,Write,1024,4096,7\n2,wdev,1,Read,0,512,7\n",
    '104; "W"; 1024; 4096; 1;;\r\n104; R; 0; 512; 2',
    "1538323200\t2\t8\t1\t1437\n1538323200\t0\t1\t0\t1437\n",
)
COMPRESSORS: tuple[Callable[[bytes], bytes], ...] = (
    lambda content: gzip.compress(content, mtime=0),
    lambda content: bz2.compress(content, compresslevel=1),
    lambda content: lzma.compress(content, preset=0),
)


def writes_in(content: bytes) -> list[Write] | None:
    with tempfile.NamedTemporaryFile() as file:
        file.write(content)
        file.flush()
        try:
            writes = read_writes(Path(file.name))
        except LauncherError as refusal:
            if file.name not in str(refusal):
                raise
            return None
    assert writes
    assert all(each.offset >= 0 and 0 < each.size <= 64 << 20 for each in writes)
    return writes


def check(content: bytes) -> None:
    writes = writes_in(content)
    if writes and not content.startswith((b"\x1f\x8b", b"BZh", b"\xfd7zXZ")):
        compress = COMPRESSORS[len(content) % len(COMPRESSORS)]
        assert writes_in(compress(content)) == writes, "compression changes a trace"


def write_seeds(folder: Path) -> None:
    seeds = [trace.encode(name) for trace in TRACES for name in ("utf-8", "utf-16", "utf-16-be")]
    seeds += [compress(seeds[0]) for compress in COMPRESSORS]
    for number, seed in enumerate(seeds):
        assert writes_in(seed), "a seed is refused"
        (folder / f"trace-{number}").write_bytes(seed)


if __name__ == "__main__":
    write_seeds(Path(sys.argv.pop(1)))
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
