"""Where disks are slow, a spare vouches by its stored checksums and is not read."""

import random
from collections.abc import Callable
from itertools import count

from launcher.cluster.block_files import BlockFiles
from launcher.cluster.cluster import Cluster
from launcher.cluster.plain_store import run_repairs
from launcher.cluster.spec import Spec
from launcher.units import MIB
from launcher.waiting import wait_for
from support.damage import flip_one_checksum_bit, zero_with_valid_checksums
from support.plain_groups import assert_exact, seeded_group
from support.tally import helper_total

_BLOCK_BYTES = MIB + 3  # The last chunk is short.


def test_an_unread_spare_passes_sound_sources_and_catches_a_wrong_one(
    start_cluster: Callable[[Spec], Cluster],
) -> None:
    cluster = start_cluster(Spec(6, with_hdfs=False))
    *holders, target = cluster.helpers
    for holder in holders:
        holder.process.kill()
    cluster.start(*holders, env={"STRIPELINE_FAULTS": "slow_read:100000"})
    numbers = count()
    seeded = random.Random(1)

    def repair_is_judged(
        outcome: str, spoil: Callable[[BlockFiles], None] | None = None, index: int = 1
    ) -> tuple[dict, float] | None:
        """The result and the bytes read, if checksums judged the repair so."""
        group = seeded_group("rs-2-3", next(numbers), _BLOCK_BYTES, holders)
        if spoil:
            spoil(group.files(index))
        judged = target.metric("checksum_spares_total", outcome=outcome)
        read = helper_total(cluster, "disk_bytes_total", direction="read")
        (answer,) = run_repairs(target, [group.repair_request({0: target})])
        assert_exact(group, 0, target)
        if target.metric("checksum_spares_total", outcome=outcome) == judged:
            return None
        return answer.result, helper_total(cluster, "disk_bytes_total", direction="read") - read

    result, read_bytes = wait_for("the disks to be slow", lambda: repair_is_judged("agreed"))
    assert (result["attempts"], len(result["sources"]), len(result["spares"])) == (1, 2, 1)
    assert 1.5 * _BLOCK_BYTES < read_bytes < 2.1 * _BLOCK_BYTES
    assert target.metric("checksum_spares_total", outcome="differed") == 0

    result, _ = wait_for(
        "rotten checksums to be compared",
        lambda: repair_is_judged("differed", flip_one_checksum_bit, seeded.randrange(1, 5)),
    )
    assert result["attempts"] in (2, 3)  # The second may take the rotten block as a source.
    assert len(result["spares"]) == 1
    assert target.metric("held_groups") == 0

    result, _ = wait_for(
        "the wrong block to be used",
        lambda: repair_is_judged("differed", zero_with_valid_checksums),
    )
    assert result["attempts"] > 1
    assert target.has_logged("disagree with the checksums")
    assert 1 not in result["sources"]
    assert target.metric("repairs_without_spare_total") == 0
    assert helper_total(cluster, "faults_fired_total") > 0
