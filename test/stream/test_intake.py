from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from ntrans_ros.stream.intake import Intake


def message(number, milliseconds):
    stamp = SimpleNamespace(sec=100, nanosec=(number * 33 + milliseconds) * 10**6)
    return SimpleNamespace(number=number, header=SimpleNamespace(stamp=stamp, frame_id="camera"))


@given(st.permutations(range(6)), st.sampled_from([0, 12]))
def test_masks_find_their_frames_in_any_order_of_arrival(turns, offset):
    captures, frames, masks = [], iter(range(3)), iter(range(3))
    intake = Intake(captures.append, int, slop=0.015)
    intake.expect_masks(10)
    for turn in turns:
        if turn < 3:
            number = next(frames)
            intake.pairer.add_colour(message(number, 0))
            intake.pairer.add_depth(message(number, 12))
        else:
            intake.add_mask(message(next(masks), offset))
    intake.pairer.finish()
    assert sorted((each.depth.number, each.mask.number) for each in captures if each.mask) == [(0, 0), (1, 1), (2, 2)]
