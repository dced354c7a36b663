from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from ntrans_ros import NTransError
from ntrans_ros.messages.scans import decode_points, decode_times

KINDS = {"u1": 2, "u2": 4, "i4": 5, "u4": 6, "f4": 7, "f8": 8}
POINTS = np.random.default_rng(0).normal(0, 9, (3, 24)).astype(np.float32)
XYZ = [("x", 0, "f4", POINTS[0]), ("y", 4, "f4", POINTS[1]), ("z", 8, "f4", POINTS[2])]
STAMP, SWEEP = 1_700_000_000, np.linspace(0, 0.1, 24)


def cloud(columns=XYZ, step=12, *, height=1, padding=0, order="<", **changes):
    width = 24 // height
    data = bytearray(b"\xff" * height * (width * step + padding))
    for _, offset, kind, values in columns:
        view = np.ndarray((height, width), order + kind, data, offset, (width * step + padding, step))
        view[:] = np.reshape(values, (height, width))
    fields = {
        "header": SimpleNamespace(stamp=SimpleNamespace(sec=STAMP, nanosec=0)),
        "fields": [
            SimpleNamespace(name=name, offset=offset, datatype=KINDS[kind]) for name, offset, kind, _ in columns
        ],
        "is_bigendian": order == ">",
        "row_step": width * step + padding,
    }
    return SimpleNamespace(**{"height": height, "width": width, "point_step": step, "data": data} | fields | changes)


@given(
    st.permutations(range(3)),
    st.sampled_from(["f4", "f8"]),
    st.integers(0, 5),
    st.sampled_from([1, 2, 24]),
    st.integers(0, 7),
    st.sampled_from("<>"),
)
def test_any_layout_gives_the_same_points(places, kind, gap, height, padding, order):
    room = int(kind[1]) + gap
    columns = [(name, gap + places[axis] * room, kind, POINTS[axis]) for axis, name in enumerate("xyz")]
    message = cloud(columns, 3 * room, height=height, padding=padding, order=order)
    assert_array_equal(decode_points(message), POINTS)
    assert decode_times(message) is None


@pytest.mark.parametrize(
    ("column", "step", "expected"),
    [
        pytest.param(("timestamp", 18, "f8", (STAMP + SWEEP) * 1e9), 26, SWEEP, id="Livox"),
        pytest.param(("t", 20, "u4", SWEEP * 1e9), 48, SWEEP, id="Ouster"),
        pytest.param(("time", 18, "f4", SWEEP - 0.1), 22, SWEEP - 0.1, id="Velodyne"),
        pytest.param(("timestamp", 16, "f8", STAMP + SWEEP), 24, SWEEP, id="seconds from the epoch"),
        pytest.param(("timestamp", 16, "f8", SWEEP * 1e9), 24, SWEEP, id="nanoseconds from the stamp"),
        pytest.param(("time", 12, "f4", [np.nan, 1e9, *SWEEP[2:]]), 16, [0, 0, *SWEEP[2:]], id="empty beams"),
    ],
)
def test_each_driver_s_times_become_seconds_from_the_stamp(column, step, expected):
    assert_allclose(decode_times(cloud([*XYZ, column], step, height=2)), expected, atol=1e-6)


def test_times_from_another_clock_are_ignored():
    assert decode_times(cloud([*XYZ, ("timestamp", 12, "f8", (5000 + SWEEP) * 1e9)], 20)) is None


def test_an_empty_cloud_has_no_points_and_an_unset_row_step_is_no_fault():
    assert decode_points(cloud(width=0, fields=[], data=b"")).shape == (3, 0)
    assert_array_equal(decode_points(cloud(height=2, row_step=0)), POINTS)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (cloud(XYZ[:2]), "needs the fields x, y and z, and this one has x, y"),
        (cloud([*XYZ[:2], ("z", 8, "i4", POINTS[2])]), "FLOAT32 or FLOAT64"),
        (cloud(data=bytes(287)), "287 bytes, and 24x1 points need 288"),
        (cloud(point_step=10), "does not fit its point_step"),
        (cloud(height=2, row_step=100), "row_step is 100"),
        (cloud(width=2**31), "at most 4,000,000"),
    ],
)
def test_a_bad_cloud_is_named(message, cause):
    with pytest.raises(NTransError, match=cause):
        decode_points(message)


@given(st.lists(st.integers(0, 14), min_size=12, max_size=12), st.binary(min_size=200, max_size=400))
def test_any_header_gives_points_or_our_error(numbers, data):
    fields = [SimpleNamespace(name=name, offset=numbers.pop(), datatype=numbers.pop() // 3 + 5) for name in "xyzt"]
    message = cloud(fields=fields, data=data)
    message.height, message.width, message.point_step, message.row_step = np.add(numbers, [0, 0, 8, 0]).tolist()
    try:
        points, times = decode_points(message), decode_times(message)
    except NTransError:
        return
    assert points.shape == (3, message.height * message.width)
    assert times is None or (np.abs(times) < 1).all()
