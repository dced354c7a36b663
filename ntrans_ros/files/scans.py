"""A lidar's files: scans as PCD, PLY, KITTI's .bin or .npy, and its pose."""

import struct
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.geometry.scans import check_count, coordinates_of

CLOUD_SUFFIXES = (".pcd", ".ply", ".bin")
"""A .npy file may hold a cloud too, but more often holds an image."""
_MOST_HEADER_LINES = 1000
_LONGEST_LINE = 4096
_LARGEST_POINT = 256  # bytes
_PLY_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4"}
_PLY_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}


def read_points(path: Path) -> Array:
    """3xN float32 metres in the lidar's frame.

    Raises:
        NTransError: The file is unreadable, too large, or has no x, y and z.
    """
    readers = {".pcd": _read_pcd, ".ply": _read_ply, ".bin": _read_bin, ".npy": _read_npy}
    if path.suffix.lower() not in readers:
        raise NTransError(f"{path} is no cloud: a cloud's file ends in {', '.join(readers)}")
    try:
        return coordinates_of(readers[path.suffix.lower()](path))
    except Exception as error:  # NumPy parses a header as Python, so a damaged one raises almost anything
        cause = f"its header lacks {error}" if isinstance(error, KeyError) else getattr(error, "strerror", None)
        raise NTransError(f"cannot read {path}: {cause or error}") from error


def read_pose(path: Path) -> Pose:
    """From text with a 3x4 or 4x4 matrix, or with x y z qx qy qz qw. A # starts a comment.

    Raises:
        NTransError: The file holds none of these.
    """
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        words = " ".join(line.partition("#")[0] for line in lines).replace(",", " ").split()
        if len(words) in (12, 16):
            return Pose.from_matrix(np.array(words, float).reshape(-1, 4))
        return Pose.parse(" ".join(words[:17]))
    except (OSError, ValueError) as error:
        raise NTransError(f"{path} must hold a 3x4 or 4x4 matrix, or x y z qx qy qz qw ({error})") from error


def _read_npy(path: Path) -> Array:
    points = np.lib.format.open_memmap(path, mode="r")  # never unpickles
    if points.dtype.names:
        check_count("it", points.size)
        return _positions(points.reshape(-1))
    if points.shape[-1] > 16:
        raise ValueError(f"an array of shape {points.shape} is not Nx3 points")
    return points


def _read_bin(path: Path) -> Array:
    """KITTI's has x, y, z and a reflectance. nuScenes' .pcd.bin adds the ring."""
    columns = 5 if path.name.lower().endswith(".pcd.bin") else 4
    count, rest = divmod(path.stat().st_size, 4 * columns)
    check_count("it", count)
    if rest:
        raise ValueError(f"its size is no multiple of {columns} float32 numbers")
    return np.fromfile(path, "<f4").reshape(count, columns)


def _read_pcd(path: Path) -> Array:
    with path.open("rb") as file:
        header = {words[0]: words[1:] for words in _header(file, "DATA")}
        names = header["FIELDS"]
        layout = zip(names, header["TYPE"], header["SIZE"], header.get("COUNT", ["1"] * len(names)), strict=True)
        # PCL names every stretch of padding "_".
        fields = [
            (f"_{place}" if name == "_" else name, f"<{kind.lower()}{size}", () if repeats == "1" else (int(repeats),))
            for place, (name, kind, size, repeats) in enumerate(layout)
        ]
        count = int(header["WIDTH"][0]) * int(header["HEIGHT"][0])
        return _positions(_records(file, np.dtype(fields), count, header["DATA"][0]))


def _read_ply(path: Path) -> Array:
    with path.open("rb") as file:
        lines = list(_header(file, "end_header"))
        storage = {words[0]: words[1:] for words in lines}["format"][0]
        lines = [words for words in lines if words[0] in ("element", "property")]
        if not lines or lines[0][:2] != ["element", "vertex"]:
            raise ValueError("its first element is not the vertices")
        fields = []
        for keyword, kind, name, *_ in lines[1:]:
            if keyword == "element":
                break
            fields.append((name, np.dtype(_PLY_TYPES.get(kind, kind)).newbyteorder(_PLY_ORDERS[storage])))  # type: ignore[arg-type]
        return _positions(_records(file, np.dtype(fields), int(lines[0][2]), storage))


def _header(file: BinaryIO, last: str) -> Iterator[list[str]]:
    for _ in range(_MOST_HEADER_LINES):
        if words := file.readline(_LONGEST_LINE).decode("utf-8-sig", errors="replace").split():
            yield words
            if words[0] == last:
                return
    raise KeyError(last)


def _records(file: BinaryIO, dtype: np.dtype[np.void], count: int, storage: str) -> Array:
    check_count("it", count)
    if count < 1 or not 0 < dtype.itemsize <= _LARGEST_POINT:
        raise ValueError(f"it has {count} points of {dtype.itemsize} bytes")
    if storage == "ascii":
        lines = [line.decode() for line in islice(filter(bytes.strip, file), count)]
        records = np.loadtxt(lines, dtype, ndmin=1, comments=None) if lines else np.zeros(0, dtype)
    elif storage == "binary_compressed":
        records = _unpacked(file, dtype, count)
    else:
        records = np.fromfile(file, dtype, count)
    if len(records) < count:
        raise ValueError(f"it ends after {len(records)} of its {count} points")
    return records


def _unpacked(file: BinaryIO, dtype: np.dtype[np.void], count: int) -> Array:
    """PCL compresses with LZF, and stores one whole field after another."""
    packed_size, size = struct.unpack("<II", file.read(8))
    if size != count * dtype.itemsize:
        raise ValueError(f"it unpacks to {size} bytes, and its points need {count * dtype.itemsize}")
    data, records, offset = _lzf(file.read(min(packed_size, 2 * size)), size), np.empty(count, dtype), 0
    for name in dtype.names or ():
        records[name] = np.frombuffer(data, dtype[name], count, offset)
        offset += count * dtype[name].itemsize
    return records


def _lzf(packed: bytes, size: int) -> bytearray:
    data, place = bytearray(), 0
    while place < len(packed) and len(data) < size:
        length, high = divmod(packed[place], 32)
        if not length:  # bytes as they are
            data += packed[place + 1 : place + high + 2]
            place += high + 2
            continue
        if length == 7:
            place += 1
            length += packed[place]
        back, length, place = high * 256 + packed[place + 1] + 1, length + 2, place + 2
        if back > len(data):
            break
        data += (data[-back:][:length] * (length // back + 1))[:length]  # a copy may overlap its own result
    if len(data) != size:
        raise ValueError("its compressed data is damaged")
    return data


def _positions(records: Array) -> Array:
    names = records.dtype.names or ()
    if not set(names) >= set("xyz"):
        raise ValueError(f"a cloud needs the fields x, y and z, and this one has {', '.join(names)}")
    return np.stack([records[name] for name in "xyz"], axis=1)
