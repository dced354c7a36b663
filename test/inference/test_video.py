import numpy as np
import pytest

from ntrans_ros import NTransError
from ntrans_ros.inference.video import Video

HOLE = np.s_[40:80, 50:110]
CAMERA = (130, 130, 80, 60)


def holed(depth):
    depth = depth.copy()
    depth[HOLE] = 0
    return depth


def test_a_surface_that_was_just_measured_keeps_its_depth(completer, small):
    (rgb, depth), video = small, Video(completer)
    first = video.complete(rgb, depth, stamp=0, camera=CAMERA, pose=np.eye(4))
    assert np.array_equal(first.depth, completer.complete(rgb, depth).depth)
    second = video.complete(rgb, holed(depth), stamp=0.03, camera=CAMERA, pose=np.eye(4))
    alone = completer.complete(rgb, holed(depth))
    assert np.abs(second.depth - first.depth)[HOLE].mean() < 0.4 * np.abs(alone.depth - first.depth)[HOLE].mean()
    assert not second.measured[HOLE].any()
    assert second.trusted[HOLE].sum() > alone.trusted[HOLE].sum()
    assert second.points().shape == rgb.shape


def test_a_blind_frame_shows_nothing_and_erases_the_memory(completer, small):
    (rgb, depth), video = small, Video(completer)
    video.complete(rgb, depth, stamp=0)
    blind = video.complete(rgb, 0 * depth, stamp=0.03)
    assert blind.blind
    assert np.isnan(blind.depth).all()
    after = video.complete(rgb, holed(depth), stamp=0.06)
    assert np.array_equal(after.depth, completer.complete(rgb, holed(depth)).depth)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"stamp": float("nan")}, "number of seconds"),
        ({"stamp": "now"}, "number of seconds"),
        ({"stamp": 1_700_000_000_000_000_000}, "smaller unit"),
        ({"pose": np.eye(4), "camera": None}, "needs intrinsics"),
        ({"pose": np.eye(3)}, "4x4"),
        ({"pose": np.full((4, 4), np.nan)}, "finite"),
        ({"pose": np.diag([2, 2, 2, 1])}, "rigid"),
        ({"pose": np.eye(4) + np.eye(4, k=-3)}, "last column"),
    ],
)
def test_bad_arguments_are_named(completer, small, arguments, complaint):
    with pytest.raises(NTransError, match=complaint):
        Video(completer).complete(*small, **{"stamp": 0, "camera": CAMERA} | arguments)
