import numpy as np
import pytest

from ntrans_ros.inference.exposure import brightened


def test_a_lit_picture_is_left_alone_even_if_most_of_it_is_black(photo):
    rgb = photo[0].copy()
    rgb[:, : rgb.shape[1] * 2 // 3] = 5
    rgb[:, rgb.shape[1] * 2 // 3 :] = 150
    assert brightened(rgb) is rgb


def test_a_lamp_does_not_keep_a_dim_room_dark():
    rgb = np.full((48, 64, 3), 40, np.uint8)
    rgb[:8, :16] = 255
    assert np.unique(brightened(rgb)).tolist() == [100, 255]


def test_the_gain_has_no_step_that_would_make_video_flicker():
    gains = [brightened(np.full((8, 8, 3), level, np.uint8)).mean() / level for level in range(1, 256)]
    assert (max(gains), min(gains)) == (4, 1)
    assert np.abs(np.diff(np.log(gains))).max() < 0.05


@pytest.mark.parametrize("with_depth", [True, False])
def test_a_dim_picture_gives_the_depth_of_a_lit_one(completer, photo, with_depth):
    rgb, raw, _ = photo
    lit = (rgb * (100 / np.percentile(rgb, 90))).astype(np.uint8)
    dim = lit // 3
    before = dim.copy()
    first, second = (completer.complete(each, raw if with_depth else None).depth for each in (lit, dim))
    assert np.abs(second / first - 1)[raw == 0].mean() < (0.01 if with_depth else 0.06)
    assert np.array_equal(dim, before)
