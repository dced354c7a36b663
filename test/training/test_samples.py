import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ntrans_ros.training import corruptions
from ntrans_ros.training.colour_only import Views
from ntrans_ros.training.data import held_back_scenes
from ntrans_ros.training.samples import Samples, Scene


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_a_shadow_falls_on_the_background_beside_an_object():
    depth = np.full((1, 40), 4, np.float32)
    depth[0, 10:20] = 2
    # The disparities are 12 and 6 pixels, and the pixel that is seen just at the edge stays.
    assert np.flatnonzero(corruptions.shadow_holes(depth, 24)).tolist() == [20, 21, 22, 23, 24]
    assert np.flatnonzero(corruptions.shadow_holes(depth, -24)).tolist() == [5, 6, 7, 8, 9]


def test_highlights_and_black_are_hidden_but_a_white_wall_is_not():
    rgb = np.full((90, 180, 3), 100, np.uint8)
    rgb[:, 100:], rgb[40:43, 40:43], rgb[:5, :5], rgb[:5, 5:9] = 250, 250, 10, 11
    assert corruptions.specular_holes(rgb)[41, [20, 41, 150]].tolist() == [False, True, False]
    assert corruptions.black_holes(rgb).sum() == 25


def test_the_papers_shares(random):
    labels = np.arange(256, dtype=np.uint8).reshape(16, 16).repeat(4, 0).repeat(4, 1)
    assert np.mean([corruptions.object_holes(labels, random) for _ in range(20)]) == pytest.approx(0.35, abs=0.02)
    depth = np.repeat(np.float32([7, 9]), 20_000).reshape(200, 200)
    far = corruptions.far_holes(depth, random)
    assert not far[:100].any()
    assert 0.24 < far[100:].mean() < 0.31
    assert 0.045 < np.mean(corruptions.with_outliers(depth, random) != depth) < 0.1


@given(st.integers(0, 10**6))
def test_any_sample_is_usable_and_repeatable(photo, index):
    rgb, raw, truth = photo
    samples = Samples(
        [Scene(rgb, truth, rgb[..., 0] // 32)], [(raw == 0).view(np.uint8)], crop=(96, 64), sparse_share=0.5, seed=0
    )
    sample = samples[index]
    assert [tuple(tensor.shape) for tensor in sample] == [(3, 64, 96)] + [(1, 64, 96)] * 4
    assert all(tensor.isfinite().all() for tensor in (sample.colour, sample.log_depth, sample.truth[sample.weight > 0]))
    assert (sample.coverage + sample.weight <= 1).all()  # nothing that is asked for is also given
    assert torch.equal(sample.log_depth, samples[index].log_depth)


@given(st.sets(st.text(max_size=5), min_size=2), st.floats(0, 1))
def test_some_scenes_are_held_back_but_not_all(scenes, share):
    assert set() < held_back_scenes(scenes, share) < scenes


def test_masked_object_samples_hide_colour_and_depth(photo):
    scenes, options = [Scene(photo[0], photo[2], None)], {"crop": (96, 64), "sparse_share": 0, "seed": 0}
    plain, masked = (Samples(scenes, [], **options, removal_share=share)[0] for share in (0, 1))
    painted_out = (masked.colour != plain.colour).any(dim=0)
    assert painted_out.any()
    assert (masked.coverage[0][painted_out] < 1).all()


def test_colour_only_views_keep_the_depth_with_its_colour():
    depth = np.where(np.arange(320) < 160, np.float32(1), np.float32(4)) * np.ones((240, 1), np.float32)
    views = Views([Scene(np.dstack([depth * 50] * 3).astype(np.uint8), depth, None)], seed=0)
    for view in map(views.__getitem__, range(8)):
        assert (view.colour[0, 0, 0] < view.colour[0, 0, -1]) == (view.truth[0, 0, 0] < view.truth[0, 0, -1])
        assert 0.8 * 4 <= view.truth.exp().max() <= 4.001
