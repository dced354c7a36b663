import math

import pytest
import torch

from ntrans_ros.training.losses import (
    coverage_loss,
    depth_loss,
    edge_loss,
    laplace_loss,
    morphological_edges,
    ordinal_focal_loss,
    relative_error,
    slope_loss,
)


def row(*values):
    return torch.tensor(values, dtype=torch.float32).view(1, 1, 1, -1)


def test_ordinal_focal_loss_by_hand():
    predicted, target = torch.tensor([0.5, 0.2]).view(1, 2, 1, 1), torch.tensor([0.8, 0.0]).view(1, 2, 1, 1)
    active = 0.75 * 0.3**2 * math.log(2)
    inactive = 0.25 * 0.2**2 * -math.log(0.8)
    assert ordinal_focal_loss(predicted.logit(), target).item() == pytest.approx(active + inactive, rel=1e-5)


def test_morphological_edges_keep_a_step_and_drop_texture():
    torch.testing.assert_close(morphological_edges(row(0, 0.01, 0, 0, 0.5, 0.5)), row(0, 0, 0, 0.48, 0.48, 0))


def test_edge_loss_by_hand():
    # The truth's edges are 0, .48, .48, 0 and the blurred ones .08, .38, .38, .08.
    loss = edge_loss(row(0, 0.1, 0.4, 0.5), row(0, 0, 0.5, 0.5), row(1, 1, 1, 1))
    assert loss.item() == pytest.approx(0.09)


def test_the_rim_of_unknown_truth_is_no_edge():
    assert edge_loss(row(1, 1, 1, 1), row(1, 1, 1, math.nan), row(1, 1, 1, 0)).item() == 0


def test_depth_loss_by_hand():
    # One of two pixels is hidden; it is 2 m away and predicted at 3 m.
    loss = depth_loss(row(3, 9).log(), row(2, 1).log(), row(1, 0), 0.5)
    assert loss.item() == pytest.approx(math.log(1.5) + 0.5 * 1 / 2)


def test_the_relative_error_is_rel_until_it_is_very_large():
    errors = relative_error(row(0.5, 1, 2, math.e**3).log())
    assert errors.flatten().tolist() == pytest.approx([0.5, 0, 1, math.e + 1])


def test_laplace_loss_by_hand_and_it_leaves_the_depth_alone():
    error, log_error = row(-0.2).requires_grad_(), row(0.1).log().requires_grad_()
    loss = laplace_loss(log_error, error, row(1))
    loss.backward()
    assert loss.item() == pytest.approx(2 + math.log(0.1))
    assert error.grad is None


def test_slope_loss_counts_a_tilt_but_neither_an_offset_nor_a_true_edge():
    truth, weight = row(0, 0, 0, 1).expand(1, 1, 2, 4), torch.ones(1, 1, 2, 4)
    assert slope_loss(truth * 2 + 5, truth, weight).item() == 0
    assert slope_loss(truth + row(0, 0.003, 0.006, 0.009), truth, weight).item() == pytest.approx(0.002)


def test_coverage_loss_is_least_where_three_expected_errors_cover_95_percent():
    error = torch.linspace(0, 1, 1001).view(1, 1, 1, -1)
    candidates = torch.linspace(0.5, 1.2, 71)
    losses = torch.stack([coverage_loss((bound / 3).log(), error, torch.ones_like(error)) for bound in candidates])
    assert candidates[losses.argmin()].item() == pytest.approx(0.95, abs=0.011)
