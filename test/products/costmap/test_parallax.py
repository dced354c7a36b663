import numpy as np
import pytest

LOW_BOX = (2.5, -0.2, 0, 2.8, 0.2, 0.15)
MAT = (2.5, -0.3, 0, 3.2, 0.7, 0.01)
WAY = np.arange(0, 1.85, 0.06)


def drive(robot, *black, believed=lambda x: (x,)):
    """Straight on, until 70 cm before them. Returns the highest cost on the way."""
    highest = 0
    for x in WAY:
        robot.place(x)
        raw = robot.depth(black=black)
        robot.place(*believed(x))
        robot.see(raw, frames=1)
        highest = max(highest, robot.costs((1, 4), (-1, 1)).max())
    return highest


@pytest.mark.parametrize("mounting", [{"height": 0.4}, {"height": 1, "pitch": 35}, {"error": 2}, {"error": -2}])
def test_a_low_black_box_is_lethal_once_floor_comes_into_view_behind_it(new_robot, mounting):
    robot = new_robot(wall=20, **mounting)
    drive(robot, LOW_BOX)
    assert robot.costs((2.4, 2.6), (-0.1, 0.1)).max() == 100
    assert robot.costs((1.9, 2.35)).max() < 100


def test_such_a_box_stays_below_the_view_and_goes_when_it_has_left(new_robot):
    robot = new_robot(wall=20)
    drive(robot, LOW_BOX)
    for x in (1.8, 2.2):
        robot.place(x)
        robot.look(black=[LOW_BOX], frames=15)
        assert robot.costs((2.4, 2.6)).max() == 100
    robot.place(1)
    robot.look(frames=4)
    assert robot.costs((2, 3.5)).max() == 0


@pytest.mark.parametrize("error", [-2, 0, 2])
@pytest.mark.parametrize(("scale", "drift"), [(1, 0), (0.95, 2), (1.05, -2), (0.95, -2), (1.05, 2)])
def test_a_black_mat_is_never_lethal_though_mount_and_odometry_are_off(new_robot, error, scale, drift):
    robot = new_robot(wall=20, error=error)
    assert drive(robot, MAT, believed=lambda x: (scale * x, 0, drift * x)) == 60


def test_a_glare_that_keeps_ahead_of_the_robot_or_draws_back_is_never_lethal(new_robot):
    for pace in (1, 0.4, -0.4):
        robot = new_robot(wall=20)
        for x in WAY:
            robot.place(x)
            robot.look(black=[np.add(MAT, [pace * x, 0, 0] * 2)], frames=1)
            assert robot.costs((1, 5), (-1, 1)).max() < 100


def test_floor_that_comes_into_range_behind_a_mat_does_not_make_it_lethal(new_robot):
    robot = new_robot(wall=20)
    for x in WAY:
        robot.place(x)
        raw = robot.depth(black=[MAT])
        robot.see(raw * (raw < 2.6), frames=1)
        assert robot.costs((1, 4), (-1, 1)).max() < 100
