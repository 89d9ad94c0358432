"""Checks reads by an HDFS client against the bytes that were written."""

import zlib

from launcher.cluster.reader import Reader


def assert_reads(reader: Reader, content: bytes, offset: int, length: int) -> None:
    found = reader.read(offset, length).crc32
    assert found == zlib.crc32(content[offset : offset + length]), f"{length} bytes at {offset}"


def assert_pipelined(reader: Reader, content: bytes, offset: int, length: int) -> None:
    """The range lies in one cell."""
    before = reader.count("pipelined")
    assert_reads(reader, content, offset, length)
    assert reader.count("pipelined") == before + 1
