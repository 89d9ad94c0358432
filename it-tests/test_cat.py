"""`stripeline cat`, and a C program, reading the plain store through libstripeline."""

import random
import subprocess
from collections.abc import Callable
from pathlib import Path

from launcher import paths
from launcher.cluster.cluster import Cluster
from launcher.cluster.spec import Spec
from launcher.shell import run
from launcher.units import KIB
from launcher.waiting import wait_for
from support.damage import flip_one_bit
from support.files import content_of
from support.objects import Objects
from support.plain_groups import seeded_group
from support.tally import helper_total

_BLOCK = 64 * KIB
_SIZE = 7 * _BLOCK + 5


def test_cat_reads_any_range_around_lost_and_corrupt_blocks(
    start_cluster: Callable[[Spec], Cluster],
) -> None:
    cluster = start_cluster(Spec(5, with_hdfs=False))
    objects = Objects(cluster)
    stored = objects.put("o", content_of("cat", _SIZE), "--code=rs-3-2", "--block-size=64KiB")
    assert objects.run("cat", "o") == stored.content
    assert helper_total(cluster, "reads_total") == 0

    stored.files(1).remove()
    flip_one_bit(stored.files(0))
    # Helpers learn of each other with their next heartbeat.
    wait_for(
        "a degraded read", lambda: objects.start("cat", "o").communicate()[0] == stored.content
    )
    seeded = random.Random(4)
    for _ in range(10):
        start, end = sorted(seeded.randrange(_SIZE + 1) for _ in range(2))
        found = objects.run("cat", "o", f"--offset={start}", f"--length={end - start}")
        assert found == stored.content[start:end]
    assert objects.run("cat", "o", "--offset=448KiB") == stored.content[-5:]
    wait_for("status to count", lambda: cluster.coordinator.status()["reads"]["pipelined"] >= 2)

    assert objects.run("cat", "o", f"--offset={_SIZE}") == b""
    assert objects.run("cat", "o", "--offset=1", f"--length={_SIZE}", status=1) == b""
    assert objects.run("cat", "o", "--length=-1", status=2) == b""
    stored.files(2).remove()
    assert objects.run("cat", "o", status=1) == b""


def test_the_example_in_c_reads_a_lost_block_even_with_the_coordinator_down(
    start_cluster: Callable[[Spec], Cluster], tmp_path: Path
) -> None:
    program = tmp_path / "read_range"
    flags = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{paths.BUILD}/include"]
    libraries = [f"-L{paths.LIB}", f"-Wl,-rpath,{paths.LIB}", "-lstripeline"]
    run(["gcc", *flags, paths.ROOT / "docs/examples/read_range.c", *libraries, "-o", program])
    cluster = start_cluster(Spec(4, with_hdfs=False))
    group = seeded_group("rs-2-2", 0, _BLOCK, cluster.helpers)
    task = group.repair_request({0: cluster.helpers[0]})["task"]["group"]
    words = [task[key] for key in ("pool", "id", "generation", "code", "cell_bytes", "data_bytes")]
    words += [0, 1000, 5000]
    for index, helper in list(enumerate(cluster.helpers))[1:]:
        words += [index, helper.name, helper.client_address]

    def read() -> bytes:
        return subprocess.run([program, *map(str, words)], capture_output=True, check=False).stdout

    expected = group.files(0).data.read_bytes()[1000:6000]
    wait_for("a degraded read", lambda: read() == expected)
    cluster.coordinator.process.kill()
    assert read() == expected
    assert helper_total(cluster, "reads_total", outcome="pipelined") == 2
