import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

BOX = (1.5, -0.15, 0, 1.8, 0.15, 0.5)
CUBE = (1.5, -0.04, 0, 1.58, 0.04, 0.08)
AT_THE_FRONT, BEFORE_IT = (1.35, 1.65), (1.0, 1.3)


@pytest.mark.parametrize("mounting", [{}, {"error": 2}, {"error": -2}, {"roll": 90}, {"roll": 180}, {"lift": 0.2}])
def test_a_bare_floor_is_free_and_a_small_cube_on_it_is_lethal(new_robot, mounting):
    robot = new_robot(**mounting)
    robot.look()
    assert (robot.costs((1, 3.2)) == 0).all()
    assert (robot.costs((3.7, 4.5)) == -1).all()
    robot.look(CUBE)
    assert robot.costs(AT_THE_FRONT).max() == 100
    assert (robot.costs(BEFORE_IT) == 0).all()


def with_floor_raised(robot, heights):
    """The empty room, with each pixel's reading this many metres higher. NaN makes a hole."""
    return np.nan_to_num(robot.depth() * (1 - heights / robot.mount.translation[2]))


@pytest.mark.parametrize(("height", "step_height", "cost"), [(0.042, 0.04, 100), (0.02, 0.04, 0), (0.042, 0.08, 0)])
def test_a_cube_that_the_sensor_rounds_off_and_the_repair_flattens_is_lethal(new_robot, height, step_height, cost):
    robot, (rows, columns) = new_robot(height=1.2, pitch=35, step_height=step_height), np.indices((120, 160))
    bump = height * np.exp(-((rows - 55) ** 2 + (columns - 80) ** 2) / 25)
    robot.see(with_floor_raised(robot, bump), repaired=with_floor_raised(robot, bump / 2))
    assert robot.costs((1.65, 1.95)).max() == cost
    assert robot.costs((1, 1.5)).max() == 0


@pytest.mark.parametrize("fault", ["ripples", "speck", "rim of a hole", "far noise"])
def test_a_sensors_faults_that_are_as_high_as_such_a_cube_are_not_lethal(new_robot, fault):
    robot, heights = new_robot(height=1.2, pitch=35), np.zeros((120, 160))
    if fault == "ripples":
        heights[52:59] = 0.033 * np.sin(np.arange(160) / 2.2)
    elif fault == "speck":
        heights[54:56, 79:82] = 0.04
    elif fault == "far noise":
        heights[31:37, 77:83] = 0.04
    else:
        heights[54:56, 76:84], heights[56:60, 76:84] = 0.04, np.nan
    robot.see(with_floor_raised(robot, heights), repaired=robot.depth() + 1e-3)
    assert robot.costs((1, 3.2), (-0.8, 0.8)).max() < 100


def test_a_thing_stays_when_it_is_too_near_or_behind_and_goes_when_it_is_seen_gone(new_robot):
    robot = new_robot(height=0.2, pitch=20)
    robot.look(CUBE)
    for x, yaw in ((0.7, 0), (1.3, 0), (1.3, 180), (-2, 180)):
        robot.place(x, yaw=yaw)
        robot.look(CUBE, frames=12)
        assert robot.costs(AT_THE_FRONT).max() == 100
    robot.place(0)
    robot.look()
    assert robot.costs(AT_THE_FRONT).max() == 0


def test_neither_speckle_nor_a_covered_lens_erases_a_thing_below_the_view(new_robot):
    robot = new_robot()
    robot.look(CUBE)
    remembered = robot.costs(AT_THE_FRONT) == 100
    robot.place(0.9)
    robot.look(CUBE)
    robot.look(CUBE, (1.5, -0.04, 0.5, 1.51, 0.04, 0.52), frames=1)
    robot.look(CUBE)
    robot.place(1.3)
    robot.see(np.full(robot.shape, -np.inf))
    robot.look(CUBE, frames=5)
    assert (robot.costs(AT_THE_FRONT)[remembered] == 100).all()


def test_frames_that_all_have_one_stamp_still_mark_and_clear(new_robot):
    robot = new_robot()
    for things, cost in (([CUBE], 100), ([], 0)):
        for _ in range(8):
            robot.seconds = 0
            robot.look(*things, frames=1)
        assert robot.costs(AT_THE_FRONT).max() == cost


def test_the_map_is_in_the_fixed_frame_and_moves_in_whole_metres(new_robot):
    robot = new_robot(wall=29)
    robot.place(20.3, -7.2, yaw=90)
    robot.look((20.2, -5.7, 0, 20.4, -5.5, 0.4))
    assert robot.costs((20.2, 20.4), (-5.75, -5.65)).max() == 100
    assert robot.survey.costmap.origin == pytest.approx((15, -12))


def test_the_floor_under_a_table_does_not_clear_its_top(new_robot):
    robot, top = new_robot(), (1.5, -0.5, 0.7, 2.2, 0.5, 0.74)
    robot.look(top)
    robot.place(0.9)
    robot.room[1] = (1.45, -30, 2, 30, 30, 3)
    robot.look(top, frames=10)
    assert robot.costs(AT_THE_FRONT).max() == 100


LEGS = (2.5, -0.17, 0, 2.62, -0.05, 0.85), (2.5, 0.05, 0, 2.62, 0.17, 0.85)
BODY = (2.4, -0.25, 0.85, 2.7, 0.25, 1.7)


@pytest.mark.parametrize(("after", "cost"), [((), 0), (LEGS, 100), (LEGS[:1], 100)])
def test_a_body_that_is_now_above_the_view_goes_with_its_legs(new_robot, after, cost):
    robot = new_robot(height=0.4, pitch=10)
    robot.look(*LEGS, BODY)
    robot.place(1.4)
    robot.look(*LEGS, BODY)
    robot.look(*after, frames=5)
    assert robot.costs((2.3, 2.45)).max() == cost


def test_a_table_top_above_the_view_stays_when_someone_leaves_from_beside_it(new_robot):
    robot = new_robot(height=0.4, pitch=10)
    table = (2.3, -0.6, 0.85, 2.9, 0.6, 0.9), (2.3, -0.6, 0, 2.35, -0.55, 0.85), (2.3, 0.55, 0, 2.35, 0.6, 0.85)
    robot.look(*LEGS, *table)
    robot.place(1.4)
    robot.look(*LEGS, *table)
    robot.look(*table, frames=5)
    assert (robot.costs((2.31, 2.33), (-0.5, 0.5)) == 100).all()


def test_a_reading_that_the_repair_erases_still_marks(new_robot):
    robot = new_robot()
    robot.see(robot.depth((1.5, -0.02, 0, 1.54, 0.02, 0.45)), repaired=robot.depth())
    assert robot.costs(AT_THE_FRONT).max() == 100


@pytest.mark.parametrize("wall", [3.5, 20])
def test_speckle_is_never_lethal_and_is_soon_forgotten(new_robot, wall):
    robot, random = new_robot(wall=wall), np.random.default_rng(0)
    for _ in range(10):
        raw = robot.depth()
        for row, column in random.integers(0, 80, (5, 2)):
            raw[row : row + 3, 2 * column : 2 * column + 3] = random.uniform(0.5, 1)
        robot.see(raw, frames=1)
        assert robot.costs((0, 3), (-1, 1)).max() < 100
    robot.look(frames=5)
    assert robot.costs((0, 3), (-1, 1)).max() == 0


@pytest.mark.parametrize("wall", [3.5, 20])
@pytest.mark.parametrize("thing", [BOX, (1.5, -0.2, 0.7, 1.7, 0.2, 1.2)])
def test_what_has_left_is_forgotten_whatever_the_background(new_robot, wall, thing):
    robot = new_robot(wall=wall, pitch=5)
    robot.look(thing)
    assert robot.costs(AT_THE_FRONT).max() == 100
    robot.look(frames=9)
    assert robot.costs((1.3, 2)).max() < 50


def test_a_black_box_is_lethal_at_its_foot_until_it_has_left(new_robot):
    robot = new_robot()
    robot.look(black=[BOX])
    assert robot.costs((1.4, 1.6), (-0.1, 0.1)).max() == 100
    assert (robot.costs(BEFORE_IT) == 0).all()
    robot.place(1.1)
    robot.look(black=[BOX], frames=12)
    assert robot.costs(AT_THE_FRONT).max() == 100
    robot.place(0)
    robot.look(frames=4)
    assert robot.costs((1, 3)).max() == 0


@pytest.mark.parametrize(
    ("boxes", "black"),
    [
        pytest.param([], (1.5, -0.5, 0, 2.3, 0.5, 0.01), id="mat"),
        pytest.param([], (1.5, -0.5, 0, 3.5, 0.5, 0.01), id="mat up to the wall"),
        pytest.param([], (1.5, -0.15, 0, 1.7, 0.15, 0.15), id="low box against the floor"),
        pytest.param([(1.5, -9, 0, 1.6, -0.5, 3), (1.5, 0.5, 0, 1.6, 9, 3)], (1.5, -1, 0, 1.7, 1, 3), id="glass door"),
    ],
)
def test_a_hole_that_may_be_nothing_is_suspected(new_robot, boxes, black):
    robot = new_robot()
    robot.look()
    robot.look(*boxes, black=[np.add(black, [0.01, 0, 0, 0, 0, 0])], frames=6)
    assert robot.costs((1.55, 1.75), (-0.1, 0.1)).min() >= 50
    assert robot.costs((1, 3), (-0.3, 0.3)).max() < 100


@pytest.mark.parametrize("length", [0.3, 20])
def test_dark_floor_in_a_deep_doorway_or_a_long_corridor_is_no_thing(new_robot, length):
    robot = new_robot(wall=25)
    walls = (1.5, -9, 0, 1.5 + length, -0.6, 2.4), (1.5, 0.6, 0, 1.5 + length, 9, 2.4)
    robot.look(*walls, black=[(1.5, -9, 0, 25, 9, 0.005)], frames=6)
    assert robot.costs((1.2, 3), (-0.4, 0.4)).max() == 60


@pytest.mark.parametrize("far_wall", ["out of range", "patchy"])
def test_dark_floor_between_a_doors_jambs_is_no_thing_from_close_by(new_robot, far_wall):
    robot = new_robot(height=0.4, wall=4 if far_wall == "patchy" else 25)
    walls = (0.9, -9, 0, 1.02, -0.5, 2.4), (0.9, 0.5, 0, 1.02, 9, 2.4)
    raw = robot.depth(*walls, black=[(0.9, -9, 0, 25, 9, 0.005)])
    raw[(raw > 3) & (np.arange(160) % 30 < 15) & (np.arange(120)[:, None] > 22)] = 0
    robot.see(raw, frames=6)
    assert robot.costs((0.7, 3), (-0.3, 0.3)).max() == 60


def test_a_black_thing_as_wide_as_a_door_is_still_a_thing(new_robot):
    robot = new_robot(wall=2.1)
    robot.look(black=[(1.5, -0.5, 0, 1.9, 0.5, 0.8)])
    assert robot.costs(AT_THE_FRONT).max() == 100


def test_a_black_thing_whose_foot_is_below_the_view_is_suspected_all_the_way(new_robot):
    robot = new_robot(height=1.2, pitch=0)
    robot.look(black=[(1.5, -0.2, 0, 1.7, 0.2, 1.3)])
    assert (robot.costs((1, 2), (-0.05, 0.05)) == 60).all()


def test_the_shadow_beside_a_post_is_no_thing(new_robot):
    robot = new_robot()
    raw = robot.depth((1.5, -0.1, 0, 1.6, 0.1, 0.9))
    post = (raw != robot.depth()) & (raw < 2)
    widths = np.rint(130 * 0.1 * (1 / 1.5 - 1 / np.maximum(robot.depth(), 1.5))).astype(int)
    for row in np.flatnonzero(post.any(axis=1)):
        side = np.argmax(post[row])
        raw[row, side - widths[row, side] : side] = 0
    robot.see(raw, frames=6)
    assert robot.costs((1.8, 3.3), (-1, 1)).max() < 100


@pytest.mark.parametrize(
    ("reflection", "width", "repaired_share", "frames"),
    [(20, 14, 0, 9), (20, 14, 0.5, 3), (70, 8, 0.5, 9), (20, 8, 0.5, 3), (None, 8, 0, 3), (20, 45, 0, 3)],
)
def test_only_a_scrap_on_a_shiny_floor_must_last_longer_to_be_lethal(
    new_robot, reflection, width, repaired_share, frames
):
    robot, heights = new_robot(), np.zeros((120, 160))
    heights[80:83, 80 : 80 + width] = 0.08
    raw = with_floor_raised(robot, heights)
    if reflection:
        raw[76:88, reflection : reflection + 9] = 3.6
    repaired = with_floor_raised(robot, repaired_share * heights)
    robot.see(raw, frames=frames - 1, repaired=repaired)
    assert robot.costs((0, 3), (-1, 1)).max() < 100
    robot.see(raw, frames=1, repaired=repaired)
    assert robot.costs((1, 1.3)).max() == 100


@pytest.mark.parametrize(
    ("column", "depth", "believed", "frames"),
    [(65, 2.2, False, 9), (65, 2.2, True, 2), (65, 1.1, False, 3), (61, 2.2, False, 3), (30, 2.2, False, 3)],
)
def test_only_a_doubted_reading_between_a_thing_and_its_background_must_last_longer(
    new_robot, column, depth, believed, frames
):
    robot = new_robot(pitch=0)
    repaired = robot.depth(BOX)
    raw = repaired.copy()
    raw[72:82, column : column + 2] = depth
    place = (depth - 0.1, depth + 0.1), np.add((79 - column) * depth / 130, (-0.08, 0.08))
    robot.see(raw, frames=frames - 1, repaired=raw if believed else repaired)
    assert robot.costs(*place).max() < 100
    robot.see(raw, frames=1, repaired=raw if believed else repaired)
    assert robot.costs(*place).max() == 100


def test_a_doubted_leg_that_peeps_out_behind_a_post_marks_at_once(new_robot):
    robot, post = new_robot(), (1.2, -0.2, 0, 1.3, 0, 1)
    raw = robot.depth(post, (1.8, -0.01, 0, 1.84, 0.04, 0.45))
    robot.see(raw, frames=3, repaired=robot.depth(post))
    assert robot.costs((1.7, 1.9)).max() == 100


def test_a_smear_that_wanders_from_cell_to_cell_is_never_lethal(new_robot):
    robot = new_robot(pitch=0)
    repaired = robot.depth(BOX)
    for depth in (2.23, 2.28, 2.33, 2.38):
        raw = repaired.copy()
        raw[72:82, 65:67] = depth
        robot.see(raw, frames=5, repaired=repaired)
        assert 0 < robot.costs((2.1, 2.5), (0.1, 0.4)).max() < 100


@pytest.mark.parametrize(("rows", "shadow", "frames"), [(2, True, 9), (2, False, 3), (12, True, 2)])
def test_only_a_speck_on_the_rim_of_a_shadow_must_last_longer(new_robot, rows, shadow, frames):
    robot = new_robot(pitch=0)
    raw = robot.depth(BOX)
    raw[72 : 72 + rows, 50:52] = 2.2
    repaired, place = raw.copy(), ((2.1, 2.3), (0.4, 0.56))
    if shadow:
        raw[68:100, 52:66] = 0
    robot.see(raw, frames=frames - 1, repaired=repaired)
    assert robot.costs(*place).max() < 100
    robot.see(raw, frames=1, repaired=repaired)
    assert robot.costs(*place).max() == 100


def test_a_ledge_is_lethal_and_stays_so_when_only_the_lower_floor_is_in_view(new_robot):
    robot = new_robot(height=0.8, pitch=25)
    robot.room[0] = (-30, -30, -1, 30, 30, -0.17)
    for x in (0, 0.5, 1, 1.2):
        robot.place(x)
        robot.look((-9, -9, -1, 1.5, 9, 0))
        assert robot.costs(AT_THE_FRONT).max() == 100
        assert robot.costs((2.1, 2.5)).min() >= 50


@pytest.mark.parametrize(("drop", "cost"), [(0.5, 100), (0, 60)])
def test_dark_floor_is_lethal_only_if_the_wall_beyond_it_reaches_lower(new_robot, drop, cost):
    robot = new_robot(height=1, pitch=25)
    robot.room[0] = (-30, -30, -1, 1.5, 30, 0)
    robot.look(black=[(1.5, -30, -1, 30, 30, -drop)], frames=6)
    assert robot.costs(AT_THE_FRONT).max() == cost
    assert robot.costs(BEFORE_IT).max() == 0


def test_a_stereo_cameras_blind_margin_is_not_the_edge_of_the_drop_beyond_it(new_robot):
    robot = new_robot(height=0.35, pitch=28)
    robot.room[0] = (-30, -30, -1, 30, 30, -0.7)
    raw = robot.depth((-9, -9, -1, 1, 9, 0))
    robot.see(raw * (np.arange(160) * raw > 10), frames=6)  # the margin is as wide as the disparity
    assert robot.costs((0.9, 1.1)).max() == 100
    assert robot.costs((0, 0.75), (-1, 1)).max() < 100


def test_a_reflection_in_the_floor_is_no_drop(new_robot):
    robot = new_robot()
    raw = robot.depth()
    raw[70:90, 40:120] = 3.6
    robot.see(raw, frames=6)
    assert robot.costs((0, 3.2), (-1, 1)).max() < 100


@pytest.mark.parametrize("rise", [0.08, -0.08])
def test_a_gentle_ramp_is_free_and_a_box_on_it_is_not(new_robot, rise):
    robot = new_robot(pitch=25)
    robot.room[0] = (-30, -30, -1, 1.2, 30, 0)
    robot.room += [(x, -9, -1, x + 0.05, 9, rise * (x - 1.2)) for x in np.arange(1.2, 3.5, 0.05)]
    robot.look()
    assert robot.costs((0.8, 3.2)).max() == 0
    robot.look((2.2, -0.1, -1, 2.4, 0.1, rise + 0.12))
    assert robot.costs((2.1, 2.3)).max() == 100


@pytest.mark.parametrize("reading", [0, -np.inf])
@pytest.mark.parametrize("columns", [np.s_[:], np.s_[50:110]])
def test_what_covers_the_lens_is_lethal_until_it_goes(new_robot, reading, columns):
    robot = new_robot()
    robot.look()
    raw = robot.depth()
    raw[:, columns] = reading
    robot.see(raw, frames=20)
    assert robot.costs((0.05, 0.3)).max() == 100
    robot.look(frames=4)
    assert robot.costs((0, 3)).max() == 0


@pytest.mark.parametrize("scrap", [(3, 2), (1, 1)])
def test_false_matches_do_not_hide_that_the_lens_is_covered(new_robot, scrap):
    robot, random = new_robot(), np.random.default_rng(0)
    robot.look()
    for _ in range(3):
        shape = np.floor_divide(robot.shape, scrap)
        scraps = random.uniform(0.5, 4, shape) * (random.random(shape) < 0.15)
        robot.see(np.kron(scraps, np.ones(scrap)), frames=1)
    assert robot.costs((0.05, 0.3)).max() == 100


def test_a_floor_that_is_too_near_to_read_is_no_obstacle(new_robot):
    robot = new_robot(height=0.2, pitch=35)
    raw = robot.depth()
    raw[raw == 0] = -np.inf
    robot.see(raw)
    assert robot.costs((0, 0.8)).max() == 0


def test_a_lidars_gaps_mean_nothing_and_the_pole_that_it_hits_is_lethal(new_robot):
    robot, beams = new_robot(), np.zeros((120, 160), bool)
    beams[2::7, 1::2] = True
    robot.see(robot.depth((1.5, -0.015, 0, 1.53, 0.015, 1.2)) * beams)
    assert robot.costs(AT_THE_FRONT).max() == 100
    assert (robot.costs(BEFORE_IT) == 0).all()
    robot.see(robot.depth() * beams, frames=9)
    assert robot.costs((1, 3)).max() == 0


def test_the_robots_own_body_is_left_out(new_robot):
    body, outline = (0.3, -0.2, 0, 0.6, 0.2, 0.35), ((0.65, 0.25), (0.65, -0.25), (-0.2, -0.25), (-0.2, 0.25))
    for footprint, cost in (((), 100), (outline, 0)):
        robot = new_robot(pitch=30, footprint=footprint)
        robot.look(body, BOX)
        assert max(robot.costs((0, 1.2)).max(), 0) == cost
        assert robot.costs(AT_THE_FRONT).max() == 100


def test_without_odometry_the_map_holds_one_frame_around_the_robot(new_robot):
    robot = new_robot(odometry=False)
    for x in (0, 0.1, 0.2):
        robot.place(x)
        robot.look(CUBE, frames=1)
    assert robot.costs((1.25, 1.4)).max() == 100
    robot.place(0, yaw=180)
    robot.look(frames=1)
    assert robot.survey.costmap.costs.max() == 0


def test_the_map_starts_again_when_time_goes_back(new_robot):
    robot = new_robot()
    robot.look(BOX)
    robot.place(0, yaw=180)
    robot.seconds = -5
    robot.look()
    assert robot.costs(AT_THE_FRONT).max() == -1


@pytest.mark.filterwarnings("error")
@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    arrays(np.float32, (6, 8), elements=st.sampled_from([0, 2**-20, 0.5, 1, 3, 2.0**100, np.inf, -np.inf])),
    st.floats(-90, 90),
    st.floats(-1, 3),
)
def test_any_frame_from_any_mount_gives_valid_costs(new_robot, patches, pitch, height):
    robot = new_robot(height=height, pitch=pitch)
    robot.see(np.kron(patches, np.ones((20, 20), np.float32)), frames=2)
    costs = robot.survey.costmap.costs
    assert costs.dtype == np.int8
    assert -1 <= costs.min() <= costs.max() <= 100
    assert np.isfinite(robot.survey.rays_through_vacated()).all()
