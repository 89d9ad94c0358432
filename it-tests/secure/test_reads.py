"""Degraded reads on a secure cluster, and all who get no data there."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from launcher import paths
from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import RS_3_2, BlockGroup
from launcher.cluster.layout import READER
from launcher.cluster.reader import LocatedBlock, Reader, running_reader
from launcher.units import MIB
from launcher.waiting import wait_for
from support.c_api import Block, Status, read_block
from support.certificates import issue, issue_expired, tls_options, tls_settings
from support.files import content_of, write_group
from support.losses import repairs_held_back
from support.reads import assert_pipelined, assert_reads

from .conftest import TOKEN_SECONDS

pytestmark = [pytest.mark.slow, pytest.mark.hadoop]

_PATH, _OTHER = "/test/file", "/test/other"
_CONTENT = content_of(_PATH, 4 * MIB)
_SPAN = range(1000, 51_000)


@contextmanager
def _reading_degraded(cluster: Cluster) -> Iterator[tuple[BlockGroup, Reader]]:
    write_group(cluster, _OTHER, RS_3_2, len(_CONTENT))
    group = write_group(cluster, _PATH, RS_3_2, _CONTENT)
    classpath = cluster.hdfs.classpath(stock=False)
    with repairs_held_back(cluster), running_reader(cluster, classpath) as reader:
        cluster.block_files(group, 0).remove()
        wait_for("the loss to be known", lambda: 0 not in cluster.hdfs.group(_PATH).holders)
        reader.open(_PATH)
        yield group, reader


def test_tokens_and_certificates_each_get_their_own_refusal(
    cluster: Cluster, tmp_path: Path
) -> None:
    tls_dir = cluster.layout.tls_dir
    ca = [f"{tls_dir}/ca.pem"]
    with _reading_degraded(cluster) as (group, reader):
        located = reader.blocks()
        issued = time.monotonic()

        def outcome(tokens: dict[int, bytes], tls: list[str] = ca, span: range = _SPAN) -> int:
            blocks = [
                _block(cluster, group, index, block, tokens.get(index, block.token))
                for index, block in located.items()
            ]
            status, found = read_block(tls, group, RS_3_2, blocks, span)
            expected = _CONTENT[span.start : span.stop] if status == Status.OK else bytes(len(span))
            assert found == expected
            return status

        assert_pipelined(reader, _CONTENT, 5, 100_000)
        assert outcome({}) == Status.OK
        with running_reader(cluster, cluster.hdfs.classpath(stock=True)) as other:
            other.open(_OTHER)
            foreign = other.blocks()
        for index, block in located.items():
            forged = bytearray(block.token)
            forged[forged.index(b"HDFS_BLOCK_TOKEN") - 5] ^= 1  # In its password.
            assert outcome({index: b""}) == Status.TOKEN_MISSING
            assert outcome({index: bytes(forged)}) == Status.TOKEN_FORGED
            assert outcome({index: b"nonsense"}) == Status.TOKEN_FORGED
            assert outcome({index: foreign[index].token}) == Status.TOKEN_MISMATCHED
        assert outcome({1: located[2].token}) == Status.TOKEN_MISMATCHED
        assert outcome({}, span=range(2 * MIB - 1, 2 * MIB + 1)) == Status.OUT_OF_RANGE

        unknown = tls_settings(issue(tmp_path), "ana", ca=tls_dir)
        expired = tls_settings(tls_dir, issue_expired(tls_dir))
        assert outcome(dict.fromkeys(located, b""), tls=[]) == Status.CERTIFICATE_MISSING
        assert outcome({}, tls=list(unknown.values())) == Status.CERTIFICATE_UNKNOWN
        assert outcome({}, tls=list(expired.values())) == Status.CERTIFICATE_EXPIRED
        release = [paths.CLI, *tls_options(tls_dir, READER), "release", group.name]
        environment = cluster.coordinator.cli_environment()
        refused = subprocess.run(release, env=environment, capture_output=True, check=False)
        assert b"needs the role admin" in refused.stderr

        time.sleep(max(0, issued + TOKEN_SECONDS + 1 - time.monotonic()))
        assert outcome({}) == Status.TOKEN_EXPIRED
        assert reader.blocks() == located
        assert_pipelined(reader, _CONTENT, 3 * MIB, 100_000)
        assert_reads(reader, _CONTENT, MIB, 100_000)
        assert reader.count("pipelined") == 2


def test_without_tls_reads_stay_stock(cluster_without_tls: Cluster) -> None:
    with _reading_degraded(cluster_without_tls) as (_, reader):
        assert_reads(reader, _CONTENT, 5, 100_000)
        assert (reader.count("pipelined"), reader.count("fell_back.unavailable")) == (0, 1)


def _block(
    cluster: Cluster, group: BlockGroup, index: int, located: LocatedBlock, token: bytes
) -> Block:
    helper = cluster.helpers[group.holders[index]].client_address
    return Block(index, located.datanode_id.encode(), None, helper.encode(), token, len(token))
