"""`stripeline rebuild --format qfs` on the golden chunks."""

import hashlib
import itertools
import random
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from launcher.cluster.qfs_client import HEADER_BYTES
from support.qfs_golden import CASES, Case, change_with_valid_checksums
from support.rebuilds import rebuild

_DISTINCT = CASES["qcrs-6-3-short-stride-distinct"]


def _options(case: Case) -> list[object]:
    sizes = ["--cell", case.facts["stripe_size"], "--group-bytes", case.facts["file_size"]]
    return ["--format", "qfs", "--code", case.code, *sizes]


def _sha256(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("most", [6, pytest.param(None, marks=pytest.mark.slow, id="all")])
def test_tolerated_losses_are_rebuilt_exactly(tmp_path: Path, name: str, most: int | None) -> None:
    case = CASES[name]
    files = case.unpack(tmp_path)
    counts = range(1, case.facts["m"] + 1)
    losses = [lost for count in counts for lost in itertools.combinations(files, count)]

    def check(lost: tuple[int, ...]) -> None:
        out = tmp_path / "-".join(map(str, ("out", *lost)))
        chunks = {index: case.chunks[index] for index in lost}
        names = [f"--chunk={i}={c['chunk_id']}.{c['version']}" for i, c in chunks.items()]
        inputs = {index: file for index, file in files.items() if index not in lost}
        done = rebuild(out, inputs, *_options(case), *names)
        assert done.returncode == 0, done.stderr
        assert {file.name: _sha256(file) for file in out.iterdir()} == {
            **{str(index): chunk["data_sha256"] for index, chunk in chunks.items()},
            **{chunk["file_name"]: chunk["sha256"] for chunk in chunks.values()},
        }
        shutil.rmtree(out)

    random.Random(name).shuffle(losses)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(check, losses[:most]))


def _flip(offset: int) -> Callable[[Path], None]:
    def flip(file: Path) -> None:
        stored = bytearray(file.read_bytes())
        stored[offset] ^= 1
        file.write_bytes(stored)

    return flip


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (_flip(0), "header of a QFS chunk"),
        (_flip(24), "header fails its checksum"),
        (_flip(HEADER_BYTES + 5), "fails its stored checksum"),
        (lambda file: file.write_bytes(file.read_bytes()[:-1]), "follow it"),
        (lambda file: file.write_bytes(file.read_bytes()[:-HEADER_BYTES]), "follow it"),
        (change_with_valid_checksums, "points at input 1"),
    ],
)
def test_a_bad_chunk_is_not_used(tmp_path: Path, spoil: Callable[[Path], None], cause: str) -> None:
    files = _DISTINCT.unpack(tmp_path)
    del files[0]
    spoil(files[1])
    done = rebuild(tmp_path / "out", files, *_options(_DISTINCT))
    assert done.returncode == 1
    assert cause in done.stderr
    assert not list(tmp_path.glob("out/*"))


def test_a_chunk_of_another_version_length_or_place_is_not_used(tmp_path: Path) -> None:
    files = _DISTINCT.unpack(tmp_path)
    del files[0]
    renamed = Path(shutil.copy(files[1], files[1].with_suffix(".2")))
    other = CASES["qcrs-6-3-one-byte"].unpack(tmp_path)[0]
    for file, cause in [(renamed, "version 1"), (other, "has 1 bytes"), (files[6], "same chunk")]:
        index = 7 if file == files[6] else 1
        done = rebuild(tmp_path / "out", {**files, index: file}, *_options(_DISTINCT))
        assert done.returncode == 1
        assert cause in done.stderr


def test_a_rebuilt_block_serves_as_an_input(tmp_path: Path) -> None:
    files = _DISTINCT.unpack(tmp_path)
    del files[0]
    assert rebuild(tmp_path / "first", files, *_options(_DISTINCT)).returncode == 0
    inputs = {0: tmp_path / "first/0", **{index: files[index] for index in range(2, 7)}}
    assert rebuild(tmp_path / "second", inputs, *_options(_DISTINCT)).returncode == 0
    assert _sha256(tmp_path / "second/1") == _DISTINCT.chunks[1]["data_sha256"]


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ("--format qfs --code jerasure-4-2 --group-bytes 1", "raid6-4-2"),
        ("--format qfs --code rs-6-3 --group-bytes 1", "qcrs-K-3"),
        ("--format qfs --code qcrs-6-3 --group-bytes 1 --cell 12288", "power of two"),
        ("--format qfs --code qcrs-6-3 --group-bytes 1GiB", "this group's part"),
        ("--format qfs --code qcrs-6-3 --group-bytes 1 --chunk 3", "INDEX=ID.VERSION"),
        ("--format ceph --code qcrs-6-3 --group-bytes 1", "isa-K-M"),
    ],
)
def test_wrong_usage_names_the_remedy(tmp_path: Path, options: str, remedy: str) -> None:
    done = rebuild(tmp_path, {0: tmp_path / "absent"}, *options.split())
    assert done.returncode == 2
    assert remedy in done.stderr
