import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ntrans_ros.model.neutrosophic import neutrosophic


def row(*values):
    return torch.tensor(values, dtype=torch.float32).view(1, 1, 1, -1)


def test_by_hand():
    # Local means 0, 2, 3, 4.5; deviations 0, 2, 3, 1.5.
    truth, indeterminacy, falsity, _ = neutrosophic(row(0, 0, 6, 3), 3)
    torch.testing.assert_close(truth, row(0, 4 / 9, 2 / 3, 1))
    torch.testing.assert_close(indeterminacy, row(0, 2 / 3, 1, 1 / 2))
    torch.testing.assert_close(falsity, row(1, 0, 0, 0))


def test_a_hole_enters_no_mean_and_is_fully_indeterminate():
    # Local means 3, 3, -, 8, 8; deviations 1, 1, -, 0, 0.
    truth, indeterminacy, falsity, deviation = neutrosophic(row(2, 4, 99, 8, 8), 3, known=row(1, 1, 0, 1, 1))
    torch.testing.assert_close(deviation, row(-1, 1, 0, 0, 0))
    torch.testing.assert_close(truth, row(0, 0, 0, 1, 1))
    torch.testing.assert_close(indeterminacy, row(1, 1, 1, 0, 0))
    torch.testing.assert_close(falsity, row(0, 0, 0, 0, 0))


@pytest.mark.parametrize("value", [0.0, 0.7])
def test_a_flat_image_is_determinate(value):
    assert neutrosophic(torch.full((1, 1, 8, 8), value), 5).indeterminacy.max() < 0.01


@given(st.integers(0, 1000), st.floats(0, 1))
def test_all_three_lie_in_the_unit_interval(seed, density):
    image, chance = torch.rand(2, 2, 1, 9, 7, generator=torch.Generator().manual_seed(seed))
    for subset in neutrosophic(image * 10 - 5, 5, (chance < density).float())[:3]:
        assert ((subset >= 0) & (subset <= 1)).all()
