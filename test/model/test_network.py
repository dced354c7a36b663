import pytest
import torch

from ntrans_ros.geometry.depth import to_metres
from ntrans_ros.model import network as network_module
from ntrans_ros.model.resolution import reduce_frame
from ntrans_ros.model.weights import SHIPPED_WEIGHTS, load_weights
from ntrans_ros.training.losses import LossWeights, training_losses


@pytest.fixture
def network():
    return load_weights(SHIPPED_WEIGHTS)[0]


@pytest.fixture
def inputs(small):
    return reduce_frame(torch.from_numpy(small[0])[None], torch.from_numpy(to_metres(small[1]))[None, None], 1)


def test_every_parameter_lies_on_the_path_to_the_output(network, inputs):
    prediction = network(*inputs)
    guess = torch.cat(network.from_colour(inputs[0][..., :96, :128]))
    (prediction.log_depth.square().sum() + prediction.log_error.sum() + guess.sum()).backward()
    assert [name for name, value in network.named_parameters() if value.grad is None or not value.grad.any()] == []


def test_every_loss_trains_the_network(network, inputs):
    truth, weight = inputs[1] + 0.05, 1 - inputs[2]
    for name, loss in training_losses(network(*inputs), truth, weight, LossWeights()).items():
        gradient = torch.autograd.grad(loss, network.encoder.down[0].weight, retain_graph=True)[0]
        assert gradient.isfinite().all(), name
        assert gradient.any(), name


def test_the_ordinal_vectors_have_130_bins(network, inputs):
    assert [stage.bins.logits.shape[1] for stage in network(*inputs).stages[:3]] == [130] * 3


@torch.no_grad()
@pytest.mark.parametrize("part", ["indeterminacy", "ordinal", "attention"])
def test_no_part_of_the_shipped_network_is_inert(network, inputs, monkeypatch, part):
    whole = network(*inputs).log_depth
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
    assert (network(*inputs).log_depth - whole)[inputs[2] == 0].abs().mean() > 0.0005


@torch.no_grad()
@pytest.mark.parametrize("texture", ["noise", "stripes", "checks"])
def test_unfamiliar_textures_stay_far_inside_float16(network, inputs, texture):
    y, x = torch.meshgrid(*map(torch.arange, inputs[0].shape[2:]), indexing="ij")
    noise = torch.randint(2, inputs[0].shape, generator=torch.Generator().manual_seed(0))
    pattern = {"noise": noise, "stripes": x // 2 % 2, "checks": (x + y) % 2}[texture]
    peaks = []
    for layer in network.modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.register_forward_hook(lambda _, __, output: peaks.append(output.abs().max()))
    network((pattern * 4.4 - 2).expand_as(inputs[0]), *inputs[1:])
    assert max(peaks) < 2000
