import struct
from itertools import groupby
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from ntrans_ros import NTransError
from ntrans_ros.messages.compressed import colour_from_compressed, depth_from_compressed

RVL = "16UC1; compressedDepth rvl"


def message(kind, *parts):
    return SimpleNamespace(format=kind, data=b"".join(map(bytes, parts)))


def encoded(pixels, suffix=".png"):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def rvl(depth):
    numbers, previous = [], 0
    runs = [list(run) for _, run in groupby(depth.ravel().tolist(), bool)]
    runs = [[]] * bool(runs[0][0]) + runs + [[]] * (not runs[-1][0])
    for zeros, values in zip(runs[::2], runs[1::2], strict=True):
        numbers += [len(zeros), len(values)]
        for value in values:
            numbers.append(2 * (value - previous) if value >= previous else 2 * (previous - value) - 1)
            previous = value
    digits = ""
    for number in numbers:
        octal = f"{number:o}"[::-1]
        digits += "".join(f"{int(digit) + 8:x}" for digit in octal[:-1]) + octal[-1]
    words = [int(digits[at : at + 8].ljust(8, "0"), 16) for at in range(0, len(digits), 8)]
    return bytes(12) + struct.pack(f"<{2 + len(words)}I", *depth.shape[::-1], *words)


def test_rvl_by_hand():
    # One zero and two values; +5 is 10, the nibbles A and 1; -1 is 1.
    assert depth_from_compressed(message(RVL, 12, struct.pack("<3I", 3, 1, 0x12A11000))).tolist() == [[0, 5, 4]]


@given(arrays(np.uint16, (5, 7), elements=st.just(0) | st.integers(0, 65535)), st.integers(1, 30))
def test_rvl_survives_a_round_trip_and_a_cut_is_refused(depth, cut):
    assert_array_equal(depth_from_compressed(message(RVL, rvl(depth))), depth)
    with pytest.raises(NTransError):
        depth_from_compressed(message(RVL, rvl(depth)[:-cut]))


@given(st.sampled_from([RVL, "32FC1; compressedDepth", "16UC1; png compressed"]), st.integers(0, 9), st.binary())
def test_any_bytes_are_read_or_refused(kind, side, data):
    try:
        depth = depth_from_compressed(message(kind, 12, struct.pack("<II", side, side), data))
    except NTransError:
        return
    assert depth.shape == (side, side)


def test_float_depth_is_stored_as_inverse_depth():
    scale = 100 * 101
    offset, metres = 1 - scale / 10, np.array([[0.5, 1.0], [2.0, 0.0]])
    codes = np.where(metres > 0, scale / np.maximum(metres, 0.1) + offset, 0).astype(np.uint16)
    depth = depth_from_compressed(
        message("32FC1; compressedDepth png", struct.pack("<iff", 0, scale, offset), encoded(codes))
    )
    assert_allclose(depth, metres, atol=1e-3)


def test_colour():
    bgr = np.full((16, 16, 3), (50, 100, 200), np.uint8)
    assert_allclose(
        colour_from_compressed(message("rgb8; jpeg compressed bgr8", encoded(bgr, ".jpg"))), bgr[..., ::-1], atol=2
    )
    mosaic = np.tile(np.uint8([[200, 100], [100, 50]]), (8, 8))
    assert_array_equal(colour_from_compressed(message("bayer_rggb8; png compressed ", encoded(mosaic))), bgr[..., ::-1])


def test_jpeg_depth_and_oversized_images_are_refused():
    with pytest.raises(NTransError, match="compressedDepth"):
        depth_from_compressed(message("16UC1; jpeg compressed ", encoded(np.zeros((8, 8), np.uint8), ".jpg")))
    with pytest.raises(NTransError, match="outside"):
        colour_from_compressed(message("png", encoded(np.zeros((8, 9000), np.uint8))))
    with pytest.raises(NTransError, match="outside"):
        depth_from_compressed(message(RVL, 12, struct.pack("<II", 10**6, 10**6)))


@pytest.mark.parametrize(
    ("kind", "stored"),
    [("rgb8; tiff compressed ", "rgb"), ("bgr8; tiff compressed ", "bgr"), ("rgb8; tiff compressed bgr8", "bgr")],
)
def test_a_tiff_keeps_its_channel_order_unless_the_format_says_bgr(kind, stored):
    rgb = np.full((4, 4, 3), (200, 100, 10), np.uint8)
    data = encoded(rgb if stored == "rgb" else rgb[..., ::-1], ".tiff")
    assert_array_equal(colour_from_compressed(message(kind, data)), rgb)
