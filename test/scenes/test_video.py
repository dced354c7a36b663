import cv2
import numpy as np

from ntrans_ros.scenes.sensors.cameras import typical_device
from ntrans_ros.scenes.video import random_video


def test_the_poses_carry_the_true_depth_and_the_colour_from_frame_to_frame():
    first, *_, last = random_video(3, (128, 96), 5, typical_device("tof"))
    motion, camera = np.linalg.inv(first.pose) @ last.pose, first.camera
    points = camera.points(last.truth) @ motion[:3, :3].T + motion[:3, 3]
    places = (points[..., :2] / points[..., 2:] * camera.fx + [camera.cx, camera.cy]).astype(np.float32)
    depth, rgb = (cv2.remap(image, places, None, cv2.INTER_LINEAR) for image in (first.truth, first.rgb))
    assert np.median(np.abs(depth / points[..., 2] - 1)) < 0.1 * np.median(np.abs(first.truth / last.truth - 1))
    assert np.median(cv2.absdiff(rgb, last.rgb)) <= 4
    assert 0.005 < last.moving.mean() < 0.3
    assert (first.moving != last.moving).any()
    assert np.median(np.abs(last.raw / last.truth - 1)[last.raw > 0]) < 0.05


def test_a_seed_gives_one_video_and_movers_can_be_left_out():
    (one,), (other,) = (random_video(3, (128, 96), 1, typical_device("tof"), movers=False) for _ in range(2))
    assert np.array_equal(one.raw, other.raw)
    assert not one.moving.any()
