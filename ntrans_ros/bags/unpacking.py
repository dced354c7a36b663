"""Decompression with limits, so that a small file cannot fill the memory or the disk."""

import bz2
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lz4.frame

from ntrans_ros.errors import UnusableStreamError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_LARGEST_BLOCK = 2**29  # bytes; twice the cloud of the largest image
_LARGEST_RATIO = 1000
_STEP = 2**24
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "bz2": bz2.BZ2Decompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "zstd": zstd.ZstdDecompressor,
}


def pack_zstd(data: bytes | memoryview) -> bytes:
    """A message, compressed."""
    return zstd.compress(data)


def unpack_file(packed: Path, unpacked: Path) -> None:
    """A storage file that was compressed whole."""
    limit = max(_LARGEST_BLOCK, _LARGEST_RATIO * packed.stat().st_size)
    with zstd.open(packed) as source, unpacked.open("wb") as target:
        while block := source.read(_STEP):
            if target.tell() + len(block) > limit:
                raise UnusableStreamError(
                    f"{packed} unpacks to over {_LARGEST_RATIO} times its size: a decompression bomb"
                )
            target.write(block)


def unpack(codec: str, data: bytes) -> bytes:
    """A message or a chunk."""
    if codec not in _DECOMPRESSORS:
        raise ValueError(f"{codec!r} is no known compression")
    new_decompressor = _DECOMPRESSORS[codec]
    blocks, size, decompressor = [], 0, new_decompressor()
    while True:
        blocks.append(decompressor.decompress(data, _STEP))
        size, data = size + len(blocks[-1]), b""
        if size > _LARGEST_BLOCK:
            raise UnusableStreamError(f"a block unpacks to over {_LARGEST_BLOCK >> 20} MiB: a decompression bomb")
        if decompressor.eof:
            if not (data := decompressor.unused_data):
                return b"".join(blocks)
            decompressor = new_decompressor()
        elif not blocks[-1]:
            raise EOFError("compressed data is cut short")
