"""Spoils blocks on disk."""

import struct
from pathlib import Path

from launcher.cluster.block_files import BlockFiles, flip_bit

META_HEADER = struct.Struct(">HBI")  # Version, checksum type, bytes per checksum.
CHECKSUM_TYPES = {"CRC32": 1, "CRC32C": 2}

_POLYNOMIALS = {1: 0xEDB88320, 2: 0x82F63B78}


def flip_one_bit(block: BlockFiles) -> None:
    """In the middle of the data, so that its stored checksum no longer matches."""
    _flip_middle_bit(block.data)


def flip_one_checksum_bit(block: BlockFiles) -> None:
    _flip_middle_bit(block.meta)


def _flip_middle_bit(path: Path) -> None:
    flip_bit(path, path.stat().st_size // 2)


def zero_with_valid_checksums(block: BlockFiles) -> None:
    """What HDFS-14768 left behind: a wrong block that no checksum betrays."""
    size = block.data.stat().st_size
    _, kind, chunk_bytes = META_HEADER.unpack_from(block.meta.read_bytes())
    whole_chunks, rest = divmod(size, chunk_bytes)
    checksums = _crc_of_zeros(kind, chunk_bytes) * whole_chunks
    checksums += _crc_of_zeros(kind, rest) if rest else b""
    # In place: a DataNode that saw a shorter file would report the block as corrupt.
    with block.data.open("r+b") as data, block.meta.open("r+b") as meta:
        data.write(bytes(size))
        meta.seek(META_HEADER.size)
        meta.write(checksums)


def _crc_of_zeros(kind: int, size: int) -> bytes:
    crc = 0xFFFFFFFF
    for _ in range(size * 8):
        crc = crc >> 1 ^ (_POLYNOMIALS[kind] if crc & 1 else 0)
    return (crc ^ 0xFFFFFFFF).to_bytes(4, "big")
