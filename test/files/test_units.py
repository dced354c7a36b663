import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from ntrans_ros.files.units import metres_to_numbers, numbers_to_metres


@pytest.mark.parametrize("dtype", ["i4", "u4", "i8"])
def test_wide_integers_are_millimetres_past_16_bits(dtype):
    numbers = np.array([[0, 2000, 70_000]], dtype)
    assert_allclose(numbers_to_metres(numbers, None), [[0, 2, 70]])
    assert_array_equal(metres_to_numbers(np.float32([[np.nan, 80, 2.5]]), numbers, None), [[0, 80_000, 2500]])


def test_what_16_signed_bits_cannot_hold_is_no_reading():
    numbers = np.int16([[-1, 2000]])
    assert_array_equal(numbers_to_metres(numbers, None), [[0, 2]])
    assert_array_equal(metres_to_numbers(np.float32([[40, 3]]), numbers, None), [[0, 3000]])


@given(st.data(), st.sampled_from(["u2", "i4", "i8", "f4", "f8"]), st.sampled_from([None, 3.0, 5000.0, 1e6]))
def test_an_unchanged_reading_is_saved_with_every_digit(data, dtype, units):
    limits = {"min_value": 1, "max_value": 65534 if dtype == "u2" else 2**30}
    numbers = data.draw(arrays(dtype, (2, 3), elements=limits))
    saved = metres_to_numbers(numbers_to_metres(numbers, units), numbers, units)
    assert saved.dtype == dtype
    assert_array_equal(saved, numbers)
