import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from ntrans_ros.model.architecture import Architecture
from ntrans_ros.model.cells import from_planes, interpolate, split, summarise, to_pixels
from ntrans_ros.model.doubt import believed
from ntrans_ros.model.layers import enlarge, repeat


def pixels_of(depth, factor):
    return split(torch.zeros(1, *depth.shape, 3, dtype=torch.uint8), depth[None, None], factor)


@given(st.integers(1, 70), st.integers(1, 70), st.integers(1, 5))
def test_planes_hold_the_picture(height, width, factor):
    random = torch.Generator().manual_seed(0)
    rgb, depth = torch.randint(256, (2, height, width, 3), generator=random), torch.rand(2, 1, height, width)
    pixels = split(rgb.byte(), depth, factor)
    assert torch.equal(from_planes(pixels.depth, factor)[..., :height, :width], depth)
    assert torch.equal(from_planes(pixels.colour[:, 2], factor)[:, 0, :height, :width], rgb[..., 2].float())


def test_colour_is_padded_with_its_border():
    rgb = torch.randint(256, (2, 5, 7, 3), generator=torch.Generator().manual_seed(0))
    green = from_planes(split(rgb.byte(), torch.ones(2, 1, 5, 7), 2).colour[:, 1], 2)
    assert torch.equal(green, functional.pad(rgb[:, None, ..., 1].float(), (0, 25, 0, 27), mode="replicate"))


@pytest.mark.parametrize("factor", [1, 3])
def test_each_pixel_takes_its_cell_s_value(factor):
    cells = torch.arange(24.0).view(2, 1, 3, 4)
    height, width = 3 * factor - 1, 4 * factor - 2
    assert torch.equal(to_pixels(cells, factor, height, width), repeat(cells, factor)[..., :height, :width])


@pytest.mark.parametrize("factor", [1, 2, 3, 5])
def test_interpolation_is_bilinear(factor):
    cells = torch.rand(1, 1, 16, 32, generator=torch.Generator().manual_seed(0))
    planes = interpolate(cells, pixels_of(torch.ones(16 * factor, 32 * factor), factor))
    torch.testing.assert_close(from_planes(planes, factor), enlarge(cells, factor))


def test_holes_do_not_dilute_a_cell():
    cells = summarise(pixels_of(torch.tensor([[2.0, 0, 0, 0], [4, 0, 0, 0]]), 2))
    depths = torch.cat([cells.depth, cells.nearest, cells.farthest], dim=1).exp()
    assert depths[0, :, 0, :2].flatten().tolist() == pytest.approx([3, 1, 2, 1, 4, 1])
    assert cells.coverage[0, 0, 0, :2].tolist() == [0.5, 0]


@pytest.mark.parametrize(
    ("soundness", "depth", "weight"), [((9, 9), 2.5, 1), ((9, -9), 2, 0.75), ((-9, 9), 4, 0.25), ((-9, -9), 2, 0)]
)
def test_a_doubted_reading_is_no_evidence(soundness, depth, weight):
    cells = summarise(pixels_of(torch.tensor([[2.0, 2], [2, 4]]), 2))
    found = believed(cells, cells.coverage, torch.tensor(soundness).view(1, 2, 1, 1))
    assert [found[0].exp()[0, 0, 0, 0], found[1][0, 0, 0, 0]] == pytest.approx([depth, weight], abs=1e-4)


@pytest.mark.parametrize(
    ("size", "dense", "sparse"), [((48, 64), 1, 1), ((240, 320), 2, 1), ((480, 640), 3, 2), ((720, 1280), 5, 4)]
)
def test_reduction_factor(size, dense, sparse):
    assert [Architecture().reduction_factor(*size, sparse=kind) for kind in (False, True)] == [dense, sparse]
