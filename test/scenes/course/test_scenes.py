import numpy as np
import pytest

from ntrans_ros.scenes.course.filming import film
from ntrans_ros.scenes.course.scenes import SCENES, draw_episode


@pytest.mark.parametrize("scene", SCENES)
def test_every_check_has_a_frame_and_an_area_to_judge(scene):
    for seed in range(30):
        episode = draw_episode(scene, seed)
        times = [moment.seconds for moment in episode.moments]
        assert times == sorted(set(times))
        assert episode == draw_episode(scene, seed)
        for check in episode.checks:
            assert any(check.period[0] <= seconds <= check.period[1] for seconds in times)
            assert check.x[1] - check.x[0] > 0.05 < check.y[1] - check.y[0]


def test_a_filmed_box_stands_where_the_episode_says():
    episode = draw_episode("box from 8 cm up", 0)
    episode = episode._replace(rig=episode.rig._replace(mount_error=(0, 0)))
    take = next(film(episode, 0))
    x, y, z = take.odometry.after(take.mount).apply(take.camera.points(take.raw)[take.raw > 0].T)
    (box,) = episode.moments[0].parts
    raised = (z > 0.04) & (x < box.x[1] + 0.1)
    assert box.x[0] - 0.03 < np.median(x[raised]) < box.x[1]
    assert box.y[0] < np.median(y[raised]) < box.y[1]
