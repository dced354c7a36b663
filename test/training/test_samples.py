from itertools import islice

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ntrans_ros.scenes.sensors.shot import Shot
from ntrans_ros.scenes.sensors.stereo import match_pair
from ntrans_ros.training import corruptions
from ntrans_ros.training.colour_only import Views
from ntrans_ros.training.cutouts import with_cutouts
from ntrans_ros.training.data import held_back_scenes
from ntrans_ros.training.pool import pooled_batches
from ntrans_ros.training.samples import Mix, Samples
from ntrans_ros.training.scene import Scene
from ntrans_ros.training.simulation import Simulation
from ntrans_ros.training.stereo_pairs import SIDES, list_stereo_pairs, read_stereo_pair
from ntrans_ros.training.targets import to_crop, to_sample


@pytest.fixture
def random():
    return np.random.default_rng(0)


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


def samples_of(scene, patterns=(), **shares):
    return Samples([scene], patterns, Simulation([[scene]], 0), crop=(96, 64), mix=Mix(**shares), seed=0)


@given(st.integers(0, 10**6))
def test_any_sample_is_usable_and_repeatable(photo, index):
    rgb, raw, truth = (image[::2, ::2].copy() for image in photo)
    scene, shares = Scene(rgb, truth, rgb[..., 0] // 32), {"sparse_share": 0.3, "sensor_share": 0.4}
    sample, again = (samples_of(scene, [(raw == 0).view(np.uint8)], **shares)[index] for _ in range(2))
    assert {tuple(tensor.shape[-2:]) for tensor in (*sample.cells, *sample.pixels[:3], *sample[2:])} == {(64, 96)}
    asked = sample.cell_truth[sample.cell_weight > 0]
    assert all(tensor.isfinite().all() for tensor in (*sample.cells, *sample.pixels, sample.truth, asked))
    assert torch.equal(sample.pixels.depth, again.pixels.depth)


@given(st.integers(0, 10**6))
def test_a_pasted_thing_is_nearer_and_changes_nothing_beside_it(photo, seed):
    wall = Shot(np.zeros((120, 160, 3), np.uint8), np.full((120, 160), 3, np.float32), 150)
    wall = wall._replace(finish=np.full((120, 160), 3, np.uint8), apparent=2 * wall.depth)
    pasted = with_cutouts(wall, [Scene(photo[0], photo[2])], np.random.default_rng(seed))
    thing = pasted.depth != 3
    assert ((pasted.depth > 0) & (pasted.depth <= 3)).all()
    assert not pasted.rgb[cv2.dilate(thing.view(np.uint8), np.ones((5, 5))) == 0].any()
    np.testing.assert_array_equal(pasted.apparent, np.where(thing, pasted.depth, 6))
    np.testing.assert_array_equal(pasted.finish, np.where(thing, 0, 3))
    assert (wall.depth == 3).all()


def test_a_thing_that_fills_its_whole_window_stays_at_a_plausible_depth(photo, random):
    wall = Shot(np.zeros((16, 16, 3), np.uint8), np.full((16, 16), 3, np.float32), 15)
    assert min(with_cutouts(wall, [Scene(photo[0], photo[2])], random).depth.min() for _ in range(40)) > 0.003


def test_most_pasted_things_show_in_the_picture_and_some_do_not(photo, random):
    wall = Shot(np.zeros((120, 160, 3), np.uint8), np.full((120, 160), 3, np.float32), 150)
    shots = [with_cutouts(wall, [Scene(photo[0], photo[2])], random) for _ in range(60)]
    assert 0.75 < np.concatenate([shot.rgb[shot.depth != 3].any(axis=1) for shot in shots]).mean() < 0.97


def test_some_samples_have_depth_and_a_picture_that_says_nothing(photo):
    samples = samples_of(Scene(photo[0], photo[2]))
    crops = [samples.crop(index)[0] for index in range(120)]
    blank = [crop for crop in crops if crop.rgb.float().std() < 10]
    assert 2 <= len(blank) <= 20
    assert all(crop.raw.any() for crop in blank)


def test_a_pool_holds_whole_samples_and_renews_them(photo):
    samples, seen = samples_of(Scene(photo[0], photo[2])), set()
    numbers = {samples[number].truth.numpy().tobytes(): number for number in range(60)}
    for batch in islice(pooled_batches(samples, 0, torch.device("cpu"), size=2, batch=3, workers=0), 1000):
        for place, truth in enumerate(batch.truth):
            seen.add(number := numbers[truth.numpy().tobytes()])
            torch.testing.assert_close(batch.cells.depth[place], samples[number].cells.depth)
            torch.testing.assert_close(batch.pixels.colour[place], samples[number].pixels.colour)
        if len(seen) > 4:
            break
    assert len(seen) > 4


def test_a_cells_nearest_and_farthest_readings_are_judged_apart(random):
    truth = np.full((32, 32), 2, np.float32)
    raw = truth.copy()
    raw[0, 0], raw[0, 2], raw[:2, 4:6] = 1, 3, 0
    soundness = to_sample(to_crop(Scene(np.zeros((32, 32, 3), np.uint8), truth, raw=raw), 2, random), 2).soundness
    np.testing.assert_array_equal(soundness[:, 0, :4], [[0, 1, np.nan, 1], [1, 0, np.nan, 1]])


def test_a_sensors_own_readings_are_never_taken_for_the_truth(photo):
    sample = samples_of(Scene(photo[0], photo[2], is_true=False))[0]
    assert sample.truth.any()
    assert not (sample.truth * sample.pixels.known).any()
    assert sample.soundness.isnan().all()


def test_a_recorded_pair_of_raw_and_true_depth_is_learnt_from(photo, random):
    simulation = Simulation([[Scene(photo[0], photo[2], raw=photo[2] * 2)]], 0)
    assert sum(np.array_equal(simulation.frame(0, random).raw, photo[2] * 2) for _ in range(10)) > 5


def test_both_views_of_a_stereo_pair_are_matched(tmp_path, random):
    wide = cv2.resize(random.integers(256, size=(32, 55, 3), dtype=np.uint8), (220, 128))
    (folder := tmp_path / "wall").mkdir()
    for side, view in (("left", wide[:, :208]), ("right", wide[:, 12:])):
        cv2.imwrite(str(folder / f"{side}.jpg"), view)
        cv2.imwrite(str(folder / f"{side}_disparity.png"), np.full((128, 208), 36, np.uint8))
    assert list_stereo_pairs(tmp_path) == [folder]
    for side in SIDES:
        shot = read_stereo_pair(folder, side).shot
        disparity = match_pair(shot.rgb, shot.right, 32, random)
        assert np.median(disparity[disparity > 0]) == pytest.approx(12, abs=0.3)


@given(st.sets(st.text(max_size=5), min_size=2), st.floats(0, 1))
def test_some_scenes_are_held_back_but_not_all(scenes, share):
    assert set() < held_back_scenes(scenes, share) < scenes


def test_masked_object_samples_hide_colour_and_depth(photo):
    scene = Scene(photo[0], photo[2])
    plain, masked = (samples_of(scene, plain_share=1, removal_share=share)[0].cells for share in (0, 1))
    painted_out = (masked.colour != plain.colour).any(dim=0)
    assert painted_out.any()
    assert (masked.coverage[0][painted_out] < 1).all()


def test_colour_only_views_keep_the_depth_with_its_colour():
    depth = np.where(np.arange(320) < 160, np.float32(1), np.float32(4)) * np.ones((240, 1), np.float32)
    views = Views([[Scene(np.dstack([depth * 50] * 3).astype(np.uint8), depth)]], seed=0)
    for view in map(views.__getitem__, range(8)):
        assert (view.colour[0, 0, 0] < view.colour[0, 0, -1]) == (view.truth[0, 0, 0] < view.truth[0, 0, -1])
        assert 0.8 * 4 <= view.truth.exp().max() <= 4.001
