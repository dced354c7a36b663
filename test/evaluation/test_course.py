import numpy as np

from ntrans_ros.evaluation.course import course_table, drive, holds
from ntrans_ros.evaluation.course_picture import course_picture
from ntrans_ros.products.costmap.survey import Costmap
from ntrans_ros.scenes.course.episode import Check


def test_a_black_thing_is_mapped_by_us_and_missed_by_the_raw_cloud(completer):
    black, door = (drive(scene, 0, completer) for scene in ("black thing before a wall", "open door"))
    assert black.passed == {"ntrans": True, "raw cloud": False}
    assert door.passed == {"ntrans": True, "raw cloud": True}
    assert course_table({"both": [black.passed, door.passed]}).rows == [
        ["", "ntrans", "raw cloud"],
        ["both", "2/2", "1/2"],
    ]
    assert (course_picture([black]) == (190, 0, 0)).all(axis=2).any()


def test_a_check_judges_the_highest_cost_in_its_area_and_period():
    costs = np.zeros((20, 20), np.int8)
    costs[2, 10] = 100
    maps = [(0.0, Costmap(0 * costs, (0, 0))), (1.0, Costmap(costs, (0, 0)))]
    check = Check((0.5, 2), (0.4, 0.7), (0, 0.3), (100, 100))
    assert holds(check, maps)
    assert not holds(check._replace(period=(0, 2)), maps)
    assert not holds(check._replace(y=(0.2, 0.5)), maps)
    assert not holds(check._replace(everywhere=True), maps)
    assert not holds(check._replace(costs=(-1, 99)), maps)
