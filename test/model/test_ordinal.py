import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ntrans_ros.model.corrections import OrdinalHead
from ntrans_ros.model.decoder import Estimate
from ntrans_ros.model.ordinal import OrdinalScale


def pixel(value):
    return torch.full((1, 1, 1, 1), value)


def test_encoding_by_hand():
    # Thresholds at -0.4, -0.2, 0 and 0.2; the offset 0.1 is 2.5, 1.5 and 0.5 bins past the first three.
    expected = [1 - math.exp(-bins / 4) for bins in (2.5, 1.5, 0.5)] + [0]
    assert OrdinalScale(4, 0.4).encode(pixel(0.1)).flatten().tolist() == pytest.approx(expected, abs=1e-6)


def test_decoding_by_hand():
    # The last active bin starts at -0.2, and its entry puts the depth a quarter of a bin further.
    vector = torch.tensor([1 - math.exp(-1.25 / 4), 1 - math.exp(-0.25 / 4), 0, 0]).view(1, 4, 1, 1)
    assert OrdinalScale(4, 0.4).decode(vector).item() == pytest.approx(-0.15, abs=1e-6)


def test_bins_grow_with_distance():
    scale = OrdinalScale(130, 0.6)
    metres = torch.linspace(2 * math.exp(-0.59), 2 * math.exp(0.59), 20_000).view(1, 1, 1, -1)
    active = (scale.encode(torch.log(metres / 2)) > 0).sum(dim=1).flatten()
    widths = active.bincount()
    assert widths[125] / widths[5] == pytest.approx(math.exp(120 * 1.2 / 130), rel=0.03)


@given(st.integers(2, 200), st.floats(0.1, 2), st.floats(-1, 1))
def test_decoding_inverts_encoding(bins, span, where):
    scale = OrdinalScale(bins, span)
    assert scale.decode(scale.encode(pixel(where * span))).item() == pytest.approx(where * span, abs=1e-5)


@pytest.mark.parametrize("sign", [-1, 1])
def test_an_offset_beyond_the_scale_decodes_to_its_end(sign):
    scale = OrdinalScale(130, 0.3)
    assert scale.decode(scale.encode(pixel(sign * 5.0))).item() == pytest.approx(sign * 0.3, abs=1e-5)


def test_spread_by_hand():
    vector = torch.tensor([1, 0.5, 0.5, 0]).view(1, 4, 1, 1)
    assert OrdinalScale(4, 0.4).spread(vector).item() == pytest.approx(2 * 0.25 * 0.2)


def test_an_untrained_head_changes_nothing():
    head = OrdinalHead(8, OrdinalScale(130, 0.6))
    assert head(Estimate(pixel(0.3), pixel(0.0), torch.ones(1, 8, 1, 1))).depth.item() == pytest.approx(0.3, abs=2e-3)
