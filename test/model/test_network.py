import numpy as np
import pytest
import torch
from torch.utils.data import default_collate

from ntrans_ros.geometry.depth import to_metres
from ntrans_ros.model import SHIPPED_WEIGHTS
from ntrans_ros.model import network as network_module
from ntrans_ros.model.weights import load_weights
from ntrans_ros.training.losses import LossWeights, training_losses
from ntrans_ros.training.scene import Scene
from ntrans_ros.training.targets import to_crop, to_sample


@pytest.fixture
def network():
    return load_weights(SHIPPED_WEIGHTS)[0]


@pytest.fixture
def sample(photo):
    rgb, raw, truth = (image[96:480:2, 64:576:2].copy() for image in photo)
    return default_collate([to_sample(to_crop(Scene(rgb, truth, raw=to_metres(raw)), 2, np.random.default_rng(0)), 2)])


def test_every_parameter_lies_on_the_path_to_the_output(network, sample):
    losses = training_losses(network(sample.cells), sample, LossWeights())
    (sum(losses.values()) + torch.cat(network.from_colour(sample.cells.colour)).sum()).backward()
    assert [name for name, value in network.named_parameters() if value.grad is None or not value.grad.any()] == []


def test_every_loss_trains_the_network(network, sample):
    for name, loss in training_losses(network(sample.cells), sample, LossWeights()).items():
        gradient = torch.autograd.grad(loss, network.doubt.down[0].weight, retain_graph=True)[0]
        assert gradient.isfinite().all(), name
        assert gradient.any(), name


def test_the_ordinal_vectors_have_130_bins(network, sample):
    assert [stage.bins.logits.shape[1] for stage in network(sample.cells).stages[:3]] == [130] * 3


@torch.no_grad()
@pytest.mark.parametrize("part", ["indeterminacy", "ordinal", "attention"])
def test_no_part_of_the_shipped_network_is_inert(network, sample, monkeypatch, part):
    whole = network(sample.cells).log_depth
    if part == "indeterminacy":
        transform = network_module.neutrosophic
        zero = torch.zeros_like(whole)
        monkeypatch.setattr(
            network_module, "neutrosophic", lambda *given: transform(*given)._replace(indeterminacy=zero)
        )
    else:
        modules = network.ordinal if part == "ordinal" else [network.encoder.depth_attention]
        for module in modules:
            module.register_forward_hook(lambda _, given, __: given[0])
    assert (network(sample.cells).log_depth - whole)[sample.cells.coverage == 0].abs().mean() > 0.0005


@torch.no_grad()
def test_the_indeterminacy_informs_the_doubt(network, sample, monkeypatch):
    whole, transform = network(sample.cells).soundness, network_module.neutrosophic
    zero = torch.zeros_like(sample.cells.depth)
    monkeypatch.setattr(network_module, "neutrosophic", lambda *given: transform(*given)._replace(indeterminacy=zero))
    assert (network(sample.cells).soundness - whole).abs().mean() > 0.02


@torch.no_grad()
@pytest.mark.parametrize("texture", ["noise", "stripes", "checks"])
def test_unfamiliar_textures_stay_far_inside_float16(network, sample, texture):
    y, x = torch.meshgrid(*map(torch.arange, sample.cells.colour.shape[2:]), indexing="ij")
    noise = torch.randint(2, sample.cells.colour.shape, generator=torch.Generator().manual_seed(0))
    pattern = {"noise": noise, "stripes": x // 2 % 2, "checks": (x + y) % 2}[texture]
    peaks = []
    for layer in network.modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.register_forward_hook(lambda _, __, output: peaks.append(output.abs().max()))
    network(sample.cells._replace(colour=(pattern * 4.4 - 2).expand_as(sample.cells.colour)))
    assert max(peaks) < 2000
