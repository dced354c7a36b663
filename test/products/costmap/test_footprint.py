import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ntrans_ros import NTransError
from ntrans_ros.products.costmap.footprint import outside, parse_footprint


def test_nav2s_notation():
    assert parse_footprint(" [ [0.3, 0.2], [0.3,-0.2],\n[-1, 0] ]") == ((0.3, 0.2), (0.3, -0.2), (-1, 0))
    assert parse_footprint("") == parse_footprint("[]") == ()


@pytest.mark.parametrize(
    "text", ["0.3", "[[0, 0], [1, 1]]", "[[0, 0], [1, 1], [NaN, 0]]", "[[0], [1, 1], [1, 0]]", "{}"]
)
def test_anything_else_is_refused(text):
    with pytest.raises(NTransError, match="a footprint is"):
        parse_footprint(text)


@settings(derandomize=True)
@given(st.lists(st.sampled_from(["[", "]", ",", "[0,1]", "[1,0],", "1e999", '"a"', "null", "9" * 400])).map("".join))
def test_any_text_is_an_outline_or_refused(text):
    try:
        corners = parse_footprint(text)
    except NTransError:
        return
    assert corners == () or np.shape(corners)[1] == 2


@settings(derandomize=True, max_examples=30)
@given(st.lists(st.tuples(st.integers(-5, 5), st.integers(-5, 5)), min_size=3, max_size=7))
def test_inside_agrees_with_opencv(corners):
    points = np.random.default_rng(0).uniform(-6, 6, (2, 50))
    expected = [cv2.pointPolygonTest(np.float32(corners), tuple(point), False) < 0 for point in points.T.tolist()]
    assert outside(tuple(corners), points).tolist() == expected
