import gzip
import struct
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from ntrans_ros import NTransError
from ntrans_ros.messages.transports import decode_depth


def message(rows, cut=0):
    data = struct.pack("<IIBII", 3, 4, 0, 8, 5) + b"16UC1" + gzip.compress(rows)
    return SimpleNamespace(format="zstd", data=data[: len(data) - cut])


@given(arrays("<u2", (3, 4)), st.integers(1, 40))
def test_a_round_trip_is_exact_and_a_cut_is_refused(depth, cut):
    assert_array_equal(decode_depth(message(depth.tobytes())), depth)
    with pytest.raises(NTransError):
        decode_depth(message(depth.tobytes(), cut))


@given(st.binary())
def test_other_bytes_are_refused(data):
    with pytest.raises(NTransError):
        decode_depth(SimpleNamespace(format="zstd", data=data))


def test_more_rows_than_declared_are_a_bomb():
    with pytest.raises(NTransError, match="bomb"):
        decode_depth(message(np.zeros(10**6, np.uint8).tobytes()))
