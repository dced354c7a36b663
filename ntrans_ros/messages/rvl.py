"""Decoding RVL (Wilson, 2017): runs of zeros and of deltas, as variable-length numbers in nibbles."""

import struct

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.limits import check_size

_SIZE = struct.Struct("<II")
_DAMAGED = "the depth image's RVL data is damaged or cut short"


def decode_rvl(data: bytes) -> Array:
    """HxW uint16 from the width, the height and the code words."""
    if len(data) < _SIZE.size:
        raise NTransError(_DAMAGED)
    width, height = _SIZE.unpack_from(data)
    check_size("the depth image", height, width, smallest=(1, 1))
    numbers = _numbers(np.frombuffer(data, "<u4", (len(data) - _SIZE.size) // 4, _SIZE.size))

    runs: list[int] = []  # zeros and non-zeros in turn
    pixels = position = 0
    while pixels < width * height and position + 2 <= len(numbers):
        runs += numbers[position : position + 2].tolist()
        pixels += runs[-2] + runs[-1]
        position += 2 + runs[-1]
    if pixels != width * height or position > len(numbers):
        raise NTransError(_DAMAGED)

    odd = np.arange(len(runs)) % 2 == 1
    zigzag = numbers[:position][np.repeat(odd, np.where(odd, runs, 2))]
    depth = np.zeros(pixels, np.uint16)
    depth[np.repeat(odd, runs)] = np.cumsum((zigzag >> 1) ^ -(zigzag & 1))
    return depth.reshape(height, width)


def _numbers(words: Array) -> Array:
    """Nibbles come top first. Each holds three bits, low group first; its fourth bit says that more follow."""
    octets = words.astype(">u4").view(np.uint8)
    nibbles = np.column_stack([octets >> 4, octets & 15]).ravel()
    last = np.flatnonzero(nibbles < 8)
    numbers = nibbles[last].astype(np.int64)
    lengths = np.diff(last, prepend=-1)
    if lengths.max(initial=0) > 11:
        raise NTransError(_DAMAGED)
    for back in range(1, lengths.max(initial=0)):
        longer = np.flatnonzero(lengths > back)
        numbers[longer] = numbers[longer] << 3 | nibbles[last[longer] - back] & 7
    return numbers
