import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from ntrans_ros.evaluation.lidar import linear_interpolation, rendered_rooms, ring_numbers
from ntrans_ros.evaluation.scan_timing import scan_stage


def test_rings_are_counted_in_a_scan_that_was_cut_to_the_view():
    azimuth = np.radians(np.tile([1, 20, 45, -45, -20, -1], 3)[1:])
    rings = ring_numbers(np.stack([np.cos(azimuth), np.sin(azimuth), 0 * azimuth]))
    assert_array_equal(rings, np.repeat([0, 1, 2], 6)[1:])


def test_linear_interpolation_is_exact_on_a_ramp_and_nearest_beyond_it():
    ramp, sparse = np.arange(1, 21, dtype=np.float32)[:, None].repeat(9, axis=1), np.zeros((20, 9), np.float32)
    sparse[2:15:4] = ramp[2:15:4]
    assert_allclose(linear_interpolation(sparse), ramp.clip(3, 15), rtol=1e-6)


def test_a_room_s_beams_meet_the_surfaces_that_the_camera_sees():
    for trial in rendered_rooms(1, (320, 240)):
        in_field, whole = trial.cases
        hit = whole.raw > 0
        assert np.median(np.abs(whole.raw - whole.truth)[hit]) < 0.03
        assert np.count_nonzero(trial.every_point) > hit.sum() > 1000
        assert np.mean(in_field.truth > 0) < 0.8 < np.mean(in_field.truth[hit] > 0)


def test_the_benchmark_s_cloud_fills_the_view(yard):
    still, moving = (scan_stage(yard.camera, yard.shape, moving=moving)() for moving in (False, True))
    assert np.count_nonzero(still) > 15_000
    assert_array_equal(still, moving)
