"""The reader of block traces for `scripts/bench replay`."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from pathlib import Path

import pytest

from launcher import paths
from launcher.bench.traces import Write, read_writes
from launcher.errors import LauncherError

WRITES = [Write(1024, 4096), Write(0, 512)]
TRACES = {
    "msr": "1,wdev,1,Write,1024,4096,7\n2,wdev,1,Read,0,512,7\n3,wdev,1,Write,0,512,7\n",
    "alibaba": "104,W,1024,4096,1\n104,R,0,512,2\n104,W,0,512,3",
    "tencent": "1538323200,2,8,1,1437\n1538323200,0,1,0,1437\n1538323201,0,1,1,1437\n",
}
SAVINGS: dict[str, Callable[[str], bytes]] = {
    "plain": str.encode,
    "xz": lambda text: lzma.compress(text.encode()),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "title and header": lambda text: f"My trace\n\ntime,op,offset,size,disk\n{text}\n\n".encode(),
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16 and tabs": lambda text: text.replace(",", "\t").encode("utf-16"),
    "comment and error cell": lambda text: ("# A comment\n#N/A" + text[text.index(",") :]).encode(),
    "a space in a name": lambda text: text.replace("wdev", "web dev").encode(),
    "spaces": lambda text: text.replace(",", "  ").encode(),
    "semicolons and case": lambda text: text.replace(",", "; ").swapcase().encode(),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("trace", TRACES)
def test_each_format_reads_alike_however_it_is_saved(
    tmp_path: Path, trace: str, saving: str
) -> None:
    (tmp_path / "trace").write_bytes(SAVINGS[saving](TRACES[trace]))
    assert read_writes(tmp_path / "trace") == WRITES


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"104,W,0,512,1\n\n104,W,-5,512,1\n", "line 3, read as Alibaba: '-5' is not"),
        (b"104,W,0,512,1\n104,X,0,512,1\n", "line 2, read as Alibaba: 'X' is neither"),
        (b"104,W,0,512,1\n104,W,0\n", "line 2, read as Alibaba: it has 3 columns"),
        (b"1,2,3,4\n", "line 1: this is no MSR"),
        (b"104,W,1,024,512,1\n", "5 or 7 columns .* '1', '024', .* as plain digits"),
        (b"7.0,2.0,8.0,1.0,3.0\n7,2,8,1,3\n", "line 1: this is no MSR"),
        (b"104,W,1024.0,512,1\n", "'1024.0' is not a whole number; .* as plain digits"),
        (b"104,R,0,512,1\n", "has no writes"),
        (lzma.compress(b"104,W,0,512,1\n" * 9)[:-20], "cannot read"),
    ],
)
def test_the_line_that_cannot_be_read_is_named(tmp_path: Path, content: bytes, words: str) -> None:
    (tmp_path / "trace").write_bytes(content)
    with pytest.raises(LauncherError, match=words):
        read_writes(tmp_path / "trace")


@pytest.mark.parametrize(
    ("name", "writes"),
    [("msr-wdev_3", 671), ("alibaba-ID_104", 100_000), ("tencent-VM_1437", 100_000)],
)
def test_real_traces_have_their_published_counts(name: str, writes: int) -> None:
    trace = paths.ROOT.parent / f"shared/data/traces/{name}.csv.xz"
    if not trace.exists():
        pytest.skip("the real traces may not be shipped, and are not beside the checkout")
    assert len(read_writes(trace)) == writes
