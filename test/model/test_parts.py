import pytest
import torch

from ntrans_ros.model.attention import GuidedAttention
from ntrans_ros.model.evidence import coarse_evidence
from ntrans_ros.model.layers import Weights, pixel_centres, spread_out
from ntrans_ros.model.quadrants import Quadrants
from ntrans_ros.model.settling import with_tails


def test_attention_bias_by_hand():
    # One head: distrust starts at 3, and falloff at 1 a cell.
    bias = GuidedAttention(4, heads=1).bias(torch.tensor([0.0, 0.5, 1.0]).view(1, 1, 1, 3))
    torch.testing.assert_close(bias[0, 0], -torch.tensor([[0, 2.5, 5], [1, 1.5, 4], [2, 2.5, 3]]))


def test_an_indeterminate_cell_sways_the_others_less():
    torch.manual_seed(0)
    attention, features = GuidedAttention(8, heads=2).eval(), torch.randn(1, 8, 1, 3)
    changed = features + torch.tensor([0.0, 1.0, 0.0])

    def sway(doubt):
        indeterminacy = torch.tensor([0, doubt, 0]).view(1, 1, 1, 3)
        return (attention(changed, indeterminacy) - attention(features, indeterminacy))[..., 0].abs().sum()

    assert sway(1.0) < 0.2 * sway(0.0)


def test_each_quadrant_brings_its_own_measurement():
    values = torch.zeros(1, 1, 11, 13)
    values[0, 0, 1, 2], values[0, 0, 9, 3], values[0, 0, 2, 11], values[0, 0, 8, 10] = 1, 2, 3, 4
    filled = Quadrants(values.sign(), steepness=1.5).fill(values)
    assert filled[0, 0, :, 5, 6].tolist() == pytest.approx([1, 2, 3, 4], abs=1e-3)


def test_one_measurement_reaches_the_far_corner():
    known = torch.zeros(1, 1, 150, 200)
    known[0, 0, 0, 0] = 1
    assert (Quadrants(known, steepness=1.5).fill(known * 0.1) - 0.1).abs().max() < 0.01


def test_a_slanted_surface_is_continued_into_a_hole():
    x = pixel_centres(torch.zeros(64, 96))[:, :1]
    ramp, known = 0.003 * x, (x < 48).float()
    flat, slanted = coarse_evidence(ramp * known, known).proposals[0, [0, 4], 8, 20]
    assert flat < 0.003 * 48
    assert slanted.item() == pytest.approx(0.003 * 82, abs=0.005)


def test_spread_out_is_pixel_shuffle():
    cells = torch.arange(2 * 12 * 3 * 5.0).view(2, 12, 3, 5)
    assert torch.equal(spread_out(cells), torch.pixel_shuffle(cells, 2))


def test_weights_are_a_softmax():
    weights = Weights(torch.tensor([1.0, 3.0]).log().view(1, 2, 1, 1))
    assert weights.mean(torch.tensor([4.0, 8.0]).view(1, 2, 1, 1)).item() == pytest.approx(7)


def test_tails_widen_doubtful_pixels_in_any_unit_and_keep_their_order():
    error = torch.logspace(-3, 0, 50)
    weighted = with_tails(2 * error, torch.tensor(2.0)) / 2
    torch.testing.assert_close(weighted, with_tails(error, torch.tensor(1.0)))
    assert (weighted.diff() > 0).all()
    assert (weighted < error)[error < 0.02].all()
    assert (weighted > error)[error > 0.05].all()
