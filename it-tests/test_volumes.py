"""The `volume` commands, the C API and the mount, with real helpers."""

import errno
import json
import os
import random
import shutil
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from launcher import paths
from launcher.cluster.cluster import Cluster, running_cluster
from launcher.cluster.layout import READER
from launcher.cluster.spec import Spec
from launcher.cluster.volumes import (
    VolumeError,
    await_health,
    create_volume,
    describe_volume,
    mounted,
)
from launcher.shell import capture
from launcher.units import KIB, MIB
from launcher.waiting import wait_for
from support.volumes import check_parity_files, events

needs_fuse = pytest.mark.skipif(
    not os.access("/dev/fuse", os.W_OK), reason="this user cannot open /dev/fuse"
)
TIB = MIB * MIB


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Cluster]:
    with running_cluster(
        tmp_path_factory.mktemp("volumes"), Spec(9, 3, with_hdfs=False)
    ) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster: Cluster) -> Iterator[Cluster]:
    yield shared_cluster
    shared_cluster.start(*shared_cluster.stopped())
    for volume in json.loads(run(shared_cluster, "list", "--json").stdout)["volumes"]:
        assert run(shared_cluster, "delete", "--", volume["name"]).returncode == 0
    # A helper that has only just returned hears of the deletion a moment later.
    folder = shared_cluster.layout.directory
    wait_for("the shards to go", lambda: not list(folder.glob("*/plain/.volumes/*.shard")))


def run(cluster: Cluster, *arguments: str, **environment: str) -> subprocess.CompletedProcess[str]:
    command = [paths.CLI, "volume", *arguments]
    variables = {**cluster.cli_environment(), **environment}
    return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)


def test_a_huge_volume_is_sparse_and_ends_where_it_should(cluster: Cluster) -> None:
    name = "my disk: Ünï $(x) *"
    with closing(create_volume(cluster, name, 16 * TIB + 5)) as volume:
        end = volume.size
        volume.write(end - 3 * MIB, b"x" * 3 * MIB)
        for call in (lambda: volume.write(end - 1, b"yy"), lambda: volume.read(end, 1)):
            with pytest.raises(VolumeError, match="pass the end"):
                call()
        assert volume.read(TIB, 5) == bytes(5)
        assert run(cluster, "commit", name).returncode == 0
        assert describe_volume(cluster, name)["pending_bytes"] == 0
        assert volume.read(end - 3 * MIB - 1, 3 * MIB + 1) == b"\0" + b"x" * 3 * MIB
    assert name in run(cluster, "list").stdout
    assert json.loads(run(cluster, "scrub", name, "--json").stdout)["checked_bytes"] > 3 * MIB
    shards = cluster.layout.directory.glob("*/plain/.volumes/*.shard")
    assert sum(shard.stat().st_blocks for shard in shards) * 512 < 64 * MIB


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (("create", "a/b", "--size=1G"), 2, "no '/'"),
        (("create", "v", "--size=0"), 2, "from 1 byte"),
        (("create", "v", "--size=65TiB"), 2, "to 64"),
        (("create", "v", "--size=big"), 2, "as in 10GiB"),
        (("create", "v", "--size=1G", "--code=lrc-12-2-2"), 2, "such as rs-6-3"),
        (("create", "v", "--size=1G", "--copies=5"), 2, "from 1 to 4 copies"),
        (("create", "v", "--size=1G", "--rack-failures=3"), 2, "cannot survive"),
        (("create", "v", "--size=1G", "--log-budget=101%"), 2, "as in 0.5%"),
        (("create", "v", "--size=1G", "--code=RS-10-4"), 1, "needs 14 live helpers"),
        (("commit", "absent"), 1, "volume list"),
        (("delete", "absent"), 1, "volume list"),
        (("delete", ""), 1, "its name has"),
        (("salvage", "v"), 2, "--yes"),
    ],
)
def test_bad_input_is_refused_with_its_remedy(
    cluster: Cluster, arguments: tuple[str, ...], status: int, words: str
) -> None:
    outcome = run(cluster, *arguments, "--json")
    assert (outcome.returncode, words in outcome.stderr) == (status, True), outcome.stderr
    assert "error" in json.loads(outcome.stdout)


def test_scrub_heals_a_rotten_page(cluster: Cluster) -> None:
    data = random.Random(1).randbytes(6 * MIB)
    with closing(create_volume(cluster, "v", len(data))) as volume:
        assert "already" in run(cluster, "create", "v", "--size=1M").stderr
        volume.write(0, data)
        volume.commit()
    (shard,) = cluster.helpers[8].plain_dir.glob(".volumes/*.shard")
    with shard.open("r+b") as file:
        file.seek(-100, os.SEEK_END)
        file.write(b"rot")
    assert json.loads(run(cluster, "scrub", "v", "--json").stdout)["healed_bytes"] == 4 * KIB
    check_parity_files(cluster, "v")


def kill_a_helper_during(cluster: Cluster, work: Callable[[], None]) -> None:
    victim = cluster.helpers[4]
    logged = victim.metric("volume_events_total", event="logged")
    with ThreadPoolExecutor() as pool:
        working = pool.submit(work)
        wait_for("writes", lambda: victim.metric("volume_events_total", event="logged") > logged)
        victim.process.kill()
        assert not working.done()
        working.result()
    assert events(cluster, "decoded") > 0


@needs_fuse
def test_fio_verifies_a_mount_while_a_helper_dies(cluster: Cluster, tmp_path: Path) -> None:
    create_volume(cluster, "v", 24 * MIB, "--block-size=256KiB").close()
    job = "--name=v --rw=randwrite --bsrange=512-32k --verify=crc32c --verify_backlog=500"
    with mounted(tmp_path / "mount", cluster.cli_environment()):
        file = tmp_path / "mount/v"
        assert list(file.parent.iterdir()) == [file]
        fio = ["fio", *job.split(), f"--filename={file}"]
        kill_a_helper_during(cluster, lambda: capture(fio, cwd=tmp_path))
        with file.open("wb", buffering=0) as opened:
            for call, code in (
                (lambda: os.pwrite(opened.fileno(), b"ab", 24 * MIB - 1), errno.ENOSPC),
                (lambda: opened.truncate(5), errno.EPERM),
                (file.with_name("new").touch, errno.EPERM),
            ):
                with pytest.raises(OSError, match=os.strerror(code)):
                    call()
        assert file.stat().st_size == 24 * MIB
    assert not os.path.ismount(file.parent)
    cluster.start(*cluster.stopped())
    await_health(cluster, "v")
    assert run(cluster, "commit", "v").returncode == 0
    check_parity_files(cluster, "v")


@needs_fuse
@pytest.mark.slow
def test_sqlite_stays_whole_while_a_helper_dies(cluster: Cluster, tmp_path: Path) -> None:
    with closing(sqlite3.connect(tmp_path / "seed")) as seed:
        seed.executescript("create table t(k, v); create index by_k on t(k)")
    with closing(create_volume(cluster, "v", 16 * MIB, "--block-size=16KiB")) as volume:
        # SQLite reads only pages that it has written, so the rest gives the victim bytes to lose.
        volume.write(0, (tmp_path / "seed").read_bytes().ljust(16 * MIB, b"x"))
        volume.commit()
    rng = random.Random(2)
    rows = [(rng.random(), rng.randbytes(rng.randrange(3000))) for _ in range(700)]

    def insert() -> None:
        with closing(sqlite3.connect(tmp_path / "mount/v", isolation_level=None)) as database:
            database.execute("pragma journal_mode = memory")
            database.executemany("insert into t values (?, ?)", rows)
        assert (tmp_path / "mount/v").read_bytes().endswith(b"x" * (8 * MIB))

    with mounted(tmp_path / "mount", cluster.cli_environment()):
        kill_a_helper_during(cluster, insert)
        with closing(sqlite3.connect(tmp_path / "mount/v")) as database:
            assert database.execute("pragma integrity_check").fetchall() == [("ok",)]
            assert database.execute("select * from t order by k").fetchall() == sorted(rows)


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting a small disk needs root")
def test_a_full_disk_refuses_writes(
    start_cluster: Callable[[Spec], Cluster], tmp_path: Path
) -> None:
    small = tmp_path / "helper-2/plain"
    small.mkdir(parents=True)
    capture(["mount", "-t", "tmpfs", "-o", "size=64m", "small", small])
    try:
        # Helpers 0 to 2 have the first stripe, and the others the second.
        cluster = start_cluster(Spec(6, with_hdfs=False))
        with closing(create_volume(cluster, "v", 512 * MIB, "--code=xor-2-1")) as volume:
            volume.write(0, b"x")
            volume.commit()
            (small / "ballast").write_bytes(bytes(shutil.disk_usage(small).free - 8 * MIB))
            written = 1
            with pytest.raises(VolumeError, match="disk of helper-2 is full"):  # noqa: PT012
                while written < 1000:
                    volume.write(written, b"x")
                    written += 1
                    time.sleep(0.01)
            # The second stripe takes writes, but not one that goes on into the third.
            volume.write(2 * MIB, b"y")
            time.sleep(2)  # For each head to hear of the full disk.
            with pytest.raises(VolumeError, match="disk of helper-2 is full"):
                volume.write(4 * MIB - 1, b"zz")
            volume.commit()
            assert volume.read(4 * MIB - 1, 2) == bytes(2)
            assert volume.read(0, written + 1) == b"x" * written + b"\0"
    finally:
        capture(["umount", "--lazy", small])


def test_only_an_admin_may_change_a_volume(start_cluster: Callable[[Spec], Cluster]) -> None:
    cluster = start_cluster(Spec(3, with_hdfs=False, secure=True))
    reader = {f"STRIPELINE_{k.upper()}": v for k, v in cluster.layout.tls_files(READER).items()}
    assert run(cluster, "create", "v", "--size=1M", "--code=xor-2-1").returncode == 0
    assert "healthy" in run(cluster, "list", **reader).stdout
    for arguments in (("delete", "v"), ("commit", "v"), ("create", "w", "--size=1M")):
        assert "admin" in run(cluster, *arguments, **reader).stderr
    assert run(cluster, "commit", "v").returncode == 0
    assert "volume-delete" in cluster.helpers[0].process.log_file.read_text()


@pytest.mark.slow
def test_memory_does_not_grow_with_the_volume(
    cluster: Cluster, record: Callable[[str], None]
) -> None:
    with closing(create_volume(cluster, "v", 64 * TIB)) as volume:

        def scatter(seed: int) -> None:
            rng = random.Random(seed)
            for _ in range(500):
                size = rng.choice([1, 4 * KIB, MIB])
                volume.write(rng.randrange(volume.size - size), rng.randbytes(size))

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(scatter, range(8)))
        assert events(cluster, "committed") > 0, "the pools were full"
        volume.commit()
    statuses = (Path(f"/proc/{each.process.pid}/status").read_text() for each in cluster.helpers)
    peak = max(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) // KIB
    record(f"{peak} MiB resident")
    assert peak < 1024
