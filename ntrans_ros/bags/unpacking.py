"""Decompression with limits, so that a small file cannot fill the memory or the disk."""

import bz2
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lz4.frame
from rosbags.rosbag1 import reader as rosbag1
from rosbags.rosbag2 import storage_mcap

from ntrans_ros.errors import UnusableStreamError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_LARGEST_BLOCK = 2**29  # bytes; twice the cloud of the largest image
_LARGEST_RATIO = 1000
_STEP = 2**24


def unpack_zstd(data: bytes) -> bytes:
    """A message or a chunk."""
    return _unpack(zstd.ZstdDecompressor, data)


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


def limit_chunks() -> None:
    """Put our limit on the chunks that `rosbags` unpacks. It has no option for one."""
    storage_mcap.DECOMPRESSORS["zstd"] = lambda data, _: unpack_zstd(data)
    storage_mcap.DECOMPRESSORS["lz4"] = lambda data, _: _unpack(lz4.frame.LZ4FrameDecompressor, data)
    rosbag1.decompressors["lz4"] = lambda data: _unpack(lz4.frame.LZ4FrameDecompressor, data)
    rosbag1.decompressors["bz2"] = lambda data: _unpack(bz2.BZ2Decompressor, data)


def _unpack(new_decompressor: Callable[[], Any], data: bytes) -> bytes:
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
