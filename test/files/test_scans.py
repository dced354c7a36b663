import io
import struct
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from ntrans_ros import NTransError
from ntrans_ros.files.clouds import encode_ply
from ntrans_ros.files.scans import read_points, read_pose

POINTS = np.array([[1, 2, 3], [-4.5, 0.25, 3], [np.nan, np.nan, 3], [7, 8, 3]], np.float32)
FINITE = POINTS[[0, 1, 3, 3]]
TEXT = "".join(f"9 {x} {y} {z}\n" for x, y, z in POINTS)


def pcd(storage, body, layout="FIELDS i x y z\nSIZE 4 4 4 4\nTYPE F F F F"):
    return f"# .PCD v0.7\nVERSION 0.7\n{layout}\nWIDTH 2\nHEIGHT 2\nPOINTS 4\nDATA {storage}\n".encode() + body


def ply(storage, body, kind="float"):
    properties = "".join(f"property {kind} {name}\n" for name in "ixyz")
    faces = "element face 0\nproperty list uchar int vertex_indices\n"
    return f"ply\nformat {storage} 1.0\nelement vertex 4\n{properties}{faces}end_header\n".encode() + body


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def padded(before, after):
    return np.pad(POINTS, ((0, 0), (before, after)))


# One zero and a long copy of it; x and y as they are; the first z and a copy that overlaps itself.
LZF = b"\0\0\xe0\6\0" + b"\x1f" + POINTS.T[:2].tobytes() + b"\3" + POINTS[0, 2].tobytes() + b"\xe0\3\3"
FILES = {
    "kitti.bin": padded(0, 1).tobytes(),
    "nuscenes.pcd.bin": padded(0, 2).tobytes(),
    "plain.npy": npy(padded(0, 1).astype(">f8")),
    "records.npy": npy(np.rec.fromarrays(POINTS.T[::-1], names="z,y,x")),
    "text.pcd": pcd("ascii", TEXT.encode()),
    "windows.PCD": b"\xef\xbb\xbf" + pcd("ascii", f"\n{TEXT}\n".encode()).replace(b"\n", b"\r\n"),
    "binary.pcd": pcd(
        "binary", padded(1, 2).tobytes(), "FIELDS _ x y z _\nSIZE 1 4 4 4 1\nTYPE U F F F U\nCOUNT 4 1 1 1 8"
    ),
    "packed.pcd": pcd("binary_compressed", struct.pack("<II", len(LZF), 64) + LZF),
    "text.ply": ply("ascii", TEXT.encode()),
    "little.ply": ply("binary_little_endian", padded(1, 0).tobytes(), "float32"),
    "big.ply": ply("binary_big_endian", padded(1, 0).astype(">f8").tobytes(), "double"),
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scans")

    def save(name, data):
        (folder / name).write_bytes(data)
        return folder / name

    return save


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_points(saved, name):
    assert_array_equal(read_points(saved(name, FILES[name])), POINTS.T)


def test_our_own_cloud_is_read_back(saved):
    data = encode_ply(FINITE[None], np.zeros((1, 4, 3), np.uint8), np.ones((1, 4)))
    assert_array_equal(read_points(saved("ours.ply", data)), FINITE.T)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.bin", bytes(20), "no multiple of 4"),
        ("a.pcd", FILES["binary.pcd"][:-1], "ends after 3 of its 4 points"),
        ("a.pcd", FILES["packed.pcd"][:-3], "compressed data is damaged"),
        ("a.pcd", FILES["text.pcd"].replace(b" z\n", b" w\n"), "this one has i, x, y, w"),
        ("a.pcd", FILES["text.pcd"].replace(b"WIDTH 2", b"WIDTH 9000000"), "at most 4,000,000"),
        ("a.ply", b"hello", "header lacks 'end_header'"),
        ("a.npy", npy(np.ones((48, 64))), "not Nx3"),
        ("a.npy", npy(np.array([print], object)), "cannot read"),
        ("a.npy", FILES["plain.npy"].replace(b"{'", b"{ "), "cannot read"),
        ("a.npy", FILES["plain.npy"].replace(b">f8", b",f8"), "cannot read"),
        ("a.las", b"", "ends in .pcd"),
    ],
)
def test_a_bad_file_is_named(saved, name, data, cause):
    with pytest.raises(NTransError, match=cause):
        read_points(saved(name, data))


@given(st.sampled_from(sorted(FILES)), st.integers(0, 300), st.integers(0, 9), st.binary(max_size=3))
def test_a_damaged_file_gives_points_or_our_error(saved, name, place, lost, added):
    with suppress(NTransError):
        points = read_points(saved(name, FILES[name][:place] + added + FILES[name][place + lost :]))
        assert (len(points), points.dtype) == (3, np.float32)


@pytest.mark.parametrize(
    "text",
    [
        "# metres\n0 -1 0 0.2\n0 0 -1 0\n1 0 0 0\n",
        "\ufeff0,-1,0,.2\r\n0,0,-1,0\r\n1,0,0,0\r\n0,0,0,1",
        "0.2 0 0 0.5 -0.5 0.5 0.5",
    ],
)
def test_a_pose_is_a_matrix_or_seven_numbers(saved, yard, text):
    assert_allclose(np.column_stack(read_pose(saved("pose.txt", text.encode()))), yard.mount[:3], atol=1e-6)


@pytest.mark.parametrize("text", ["", "1 2 3", "1 " * 12, "0 -1 0 0,2\n0 0 -1 0\n1 0 0 0"])
def test_a_bad_pose_is_refused(saved, text):
    with pytest.raises(NTransError, match="must hold a 3x4 or 4x4 matrix"):
        read_pose(saved("pose.txt", text.encode()))
