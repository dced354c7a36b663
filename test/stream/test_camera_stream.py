import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ntrans_ros import Camera
from ntrans_ros.geometry.depth import to_metres, to_uint16
from ntrans_ros.inference.options import Options
from ntrans_ros.stream.outputs import OUTPUTS, REMOVED_TOPICS, TOPICS

CAMERA = Camera(130, 130, 80, 60)


def test_a_frame_gives_every_topic_and_one_with_a_mask_only_the_removed_ones(rig, small):
    capture = rig.capture(*small, CAMERA)
    assert list(rig.outputs(capture, *OUTPUTS, camera_pose=rig.LEVEL)) == TOPICS
    mask = np.zeros((120, 160), np.uint8)
    mask[40:80, 60:100] = 1
    assert list(rig.outputs(capture._replace(mask=rig.image(mask)), *OUTPUTS)) == REMOVED_TOPICS


@pytest.mark.parametrize("encoding", ["32FC1", "16UC1"])
def test_trusted_depth_is_empty_where_sigma_is_too_large(rig, completer, small, encoding):
    plain = completer.complete(*small)
    limit = float(np.median(plain.uncertainty / plain.depth))
    expected = completer.with_options(Options(max_relative_uncertainty=limit)).complete(*small)
    assert 0.3 < expected.trusted.mean() < 0.7
    names = "trusted/depth", "trusted/camera_info"
    found = rig.outputs(rig.capture(*small, CAMERA), *names, max_relative_uncertainty=limit, output_encoding=encoding)
    if encoding == "16UC1":
        assert_array_equal(found["trusted/depth"], to_uint16(expected.depth) * expected.trusted)
    else:
        assert_array_equal(found["trusted/depth"], np.where(expected.trusted, expected.depth, np.nan))
    assert found["trusted/camera_info"].k[0] == 130


def test_keep_measured_passes_readings_through(rig, small):
    depth, measured = rig.outputs(rig.capture(*small), "depth", keep_measured=True)["depth"], small[1] > 0
    assert_array_equal(depth[measured], to_metres(small[1])[measured])
