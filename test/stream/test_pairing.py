from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ntrans_ros.messages.protocols import stamp_of
from ntrans_ros.stream.pairing import Pairer, PlainCache

MS = 1_000_000


@pytest.fixture(params=["plain", "message_filters"])
def pair(request):
    """Feeds events such as "c0 d5" (milliseconds), and returns the (colour, depth) pairs."""
    cache, time = PlainCache, SimpleNamespace
    if request.param != "plain":
        pytest.importorskip("message_filters")
        from builtin_interfaces.msg import Time

        from ntrans_ros.node.helpers import choose_helpers

        cache, time = choose_helpers().cache, Time
        assert cache is not PlainCache

    def message(stamp):
        return SimpleNamespace(header=SimpleNamespace(stamp=time(sec=stamp // 10**9, nanosec=stamp % 10**9)))

    def run(events, slop=0.0):
        pairs = []
        pairer = Pairer(
            lambda *both: pairs.append(tuple(stamp_of(each) // MS for each in both)), slop=slop, cache=cache
        )
        for event in events.split():
            (pairer.add_colour if event[0] == "c" else pairer.add_depth)(message(int(event[1:]) * MS))
        return pairs

    return run


@pytest.mark.parametrize(
    ("events", "pairs"),
    [
        pytest.param("c0 d0", [(0, 0)], id="the first pair needs no period"),
        pytest.param("d3 c0", [(0, 3)], id="depth first"),
        pytest.param("c0 d12 c33 d45", [(0, 12), (33, 45)], id="a steady offset"),
        pytest.param("c0 d20 c33 d53 c66", [(33, 20), (66, 53)], id="the next colour image is nearer"),
        pytest.param("c0 d0 c33 d33 d66 c99 d99", [(0, 0), (33, 33), (99, 99)], id="a lost colour image"),
        pytest.param("c0 d0 d33 d66 c99 d99", [(0, 0), (99, 99)], id="faster depth"),
        pytest.param("c900 d900 c933 d933 c0 d0 d33 c33", [(900, 900), (933, 933), (0, 0), (33, 33)], id="a jump back"),
        pytest.param(
            "c0 d0 c40 d40 c120 d120 c200 d200 d240 c280", [(0, 0), (40, 40), (120, 120), (200, 200)], id="heavy loss"
        ),
        pytest.param("c0 d0 c0 d0", [(0, 0), (0, 0)], id="stamps that stand still"),
        pytest.param("c0 c0 c33 c33 c66 c66 d0 d33 d66", [(0, 0), (33, 33), (66, 66)], id="repeated colour stamps"),
        pytest.param("d0 d33 d33 d66 c0 c33 c66", [(0, 0), (33, 33), (33, 33), (66, 66)], id="a repeated depth stamp"),
        pytest.param("c0 d500 c33 d533 c66 d566", [], id="clocks that disagree"),
    ],
)
def test_pairing(pair, events, pairs):
    assert pair(events) == pairs


def test_slop_widens_the_window_and_still_takes_the_nearest(pair):
    assert pair("c0 d0 d33 d66 c99 d99", slop=0.1) == [(0, 0), (0, 33), (99, 66), (99, 99)]


def test_slop_narrows_the_window(pair):
    assert pair("c0 d12 c33 d38", slop=0.005) == [(33, 38)]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 40), st.integers(-90, 90), st.sampled_from([21, 41, 101]))
def test_the_order_of_arrival_does_not_matter(pair, offset, depth_delay, depth_period):
    colours, depths = range(0, 1500, 41), range(offset, 1000, depth_period)
    events = sorted([(at, f"c{at}") for at in colours] + [(at + depth_delay, f"d{at}") for at in depths])
    nearest = [(min(colours, key=lambda colour: abs(colour - depth)), depth) for depth in depths]
    expected = [(colour, depth) for colour, depth in nearest if abs(colour - depth) <= min(41, depth_period) / 2]
    # The first frames come before both periods are known.
    found = pair(" ".join(event for _, event in events))
    assert [both for both in found if both[1] > 200] == [both for both in expected if both[1] > 200]
    assert set(found) <= set(nearest)
