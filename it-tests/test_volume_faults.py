"""Volumes under SIGKILL, lost disks and frozen owners, with real helpers."""

import json
import shutil
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from launcher.cluster.cluster import Cluster
from launcher.cluster.spec import Spec
from launcher.cluster.volumes import (
    Volume,
    VolumeError,
    await_health,
    create_volume,
    describe_volume,
)
from launcher.units import KIB, MIB
from launcher.waiting import wait_for
from support.volumes import Load, check_parity_files, events, lose_disk

StartCluster = Callable[[Spec], Cluster]
SMALL = ("--code=rs-3-2", "--block-size=64KiB", "--max-age=300ms")
OTHER_STEPS = """
    logged:40 recycled:2 staged:3 applied:3
    promised:2 aligned:3 accepted:2 begun:2 rebuilt:1
"""
QUICK = {"stall_timeout": "2s", "replace_after": "3s"}


def finish(cluster: Cluster, load: Load) -> None:
    load.check()
    cluster.start(*cluster.stopped())
    await_health(cluster, "v")
    load.volume.commit()
    load.check()
    check_parity_files(cluster, "v")


@pytest.mark.parametrize(
    "step",
    [
        "overwritten:3",
        *(pytest.param(step, marks=pytest.mark.slow) for step in OTHER_STEPS.split()),
    ],
)
def test_two_disks_are_lost_right_after_a_durable_step(
    start_cluster: StartCluster, step: str
) -> None:
    cluster = start_cluster(Spec(5, racks=3, with_hdfs=False))
    victim, other = cluster.helpers[1], cluster.helpers[3]
    with closing(create_volume(cluster, "v", 3 * MIB, *SMALL)) as volume:
        load = Load(volume)
        with load.running():
            load.await_writes(50)
            victim.process.kill()
            load.await_writes(50)
            volume.commit()
            victim.launch(env={"STRIPELINE_CRASH_AFTER": step})
            assert victim.process.wait(timeout_seconds=60)
            lose_disk(other)
            lose_disk(victim)
            assert victim.has_logged("fault fired: crash after")
            load.await_writes(50)
            assert events(cluster, "decoded") > 0
        finish(cluster, load)
    assert events(cluster, "replaced") > 0


def test_every_helper_is_killed_at_once(start_cluster: StartCluster) -> None:
    cluster = start_cluster(Spec(9, racks=3, with_hdfs=False))
    with closing(create_volume(cluster, "v", 6 * MIB, "--block-size=64KiB")) as volume:
        load = Load(volume)
        with load.running():
            for _ in range(2):
                load.await_writes(300)
                for helper in cluster.helpers:
                    helper.process.send(signal.SIGKILL)
                for helper in cluster.helpers:
                    helper.process.kill()
                cluster.start(*cluster.helpers)
            load.await_writes(50)
        finish(cluster, load)
    assert events(cluster, "log_damaged") == 0


def test_an_owner_that_is_frozen_and_replaced_without_redis_serves_nothing_stale(
    start_cluster: StartCluster,
) -> None:
    cluster = start_cluster(Spec(6, racks=3, with_hdfs=False, helper_settings=QUICK))
    addresses = [helper.address for helper in cluster.helpers]
    with closing(create_volume(cluster, "v", 192 * KIB, *SMALL)) as volume:
        volume.write(0, b"old")
        owner = cluster.service(describe_volume(cluster, "v")["groups"][0]["helpers"][0])
        reader, writer = Volume(addresses, "v"), Volume(addresses, "v")
        assert reader.read(0, 3) == b"old"
        owner.process.send(signal.SIGSTOP)
        for master in (cluster.coordinator, cluster.redis):
            master.process.kill()
        shutil.rmtree(cluster.redis.directory)
        volume.write(0, b"new")
        cluster.start(cluster.redis, cluster.coordinator)
        wait_for("a spare", lambda: events(cluster, "replaced"))
        await_health(cluster, "v")

        # These still take the frozen helper for the owner, and their calls wait in its sockets.
        with ThreadPoolExecutor() as pool, closing(reader), closing(writer):
            calls = pool.submit(reader.read, 0, 3), pool.submit(writer.write, 3, b"est")
            owner.process.send(signal.SIGCONT)
            assert [call.result() for call in calls] == [b"new", None]
        wait_for(
            "the old owner to leave", lambda: not list(owner.plain_dir.glob(".volumes/*.shard"))
        )
        assert volume.read(0, 6) == b"newest"


def test_reads_fail_while_every_copy_of_a_write_is_away(start_cluster: StartCluster) -> None:
    cluster = start_cluster(Spec(5, with_hdfs=False))
    options = ("--code=rs-3-2", "--block-size=64KiB", "--copies=1")
    with closing(create_volume(cluster, "v", 192 * KIB, *options)) as volume:
        volume.write(0, b"old")
        volume.commit()
        volume.write(0, b"new")
        owner = cluster.service(describe_volume(cluster, "v")["groups"][0]["helpers"][0])
        owner.process.kill()
        with pytest.raises(VolumeError, match="out of reach"):
            volume.read(0, 3)
        assert describe_volume(cluster, "v")["state"] == "in doubt"
        cluster.start(owner)
        await_health(cluster, "v")
        assert volume.read(0, 3) == b"new"

        lose_disk(owner)
        wait_for("doubt", lambda: describe_volume(cluster, "v")["state"] == "in doubt")
        salvage = cluster.coordinator.cli("volume", "salvage", "v", "--yes", "--json")
        assert json.loads(salvage)["logs_given_up"] == 1
        assert volume.read(0, 3) == b"old"
