"""Each rule is tried on a small exported model: it must take effect, and leave the values as they were."""

from collections import Counter

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from ntrans_ros.inference.building import arithmetic, int8, layout
from ntrans_ros.inference.building.editing import Graph
from ntrans_ros.inference.building.optimise import _folded, optimise
from ntrans_ros.inference.building.sizes import separate_sizes, share_sizes
from ntrans_ros.inference.engines.cpu import open_session
from ntrans_ros.model.export import _to_onnx
from ntrans_ros.model.layers import channel_sum, enlarge, is_positive, pixel_centres, repeat, squash


class Model(nn.Module):
    def __init__(self, function, *convolutions):
        super().__init__()
        torch.manual_seed(0)
        self.function = function
        self.convolutions = nn.ModuleList(nn.Conv2d(*sizes, padding=sizes[2] // 2) for sizes in convolutions)

    def forward(self, maps):
        return self.function(maps, *self.convolutions)


def maps(height=12, width=20, dtype=np.float32):
    values = np.random.default_rng(height).normal(size=(1, 3, height, width))
    values[..., 0] = 0
    return {"maps": (values if dtype == np.float32 else 60 * np.abs(values)).astype(dtype)}


PROBES = [maps(6, 20), maps(14, 12), maps(22, 28)]


def exported(function, *convolutions, dtype=np.float32):
    example, axes = {"maps": torch.tensor(maps(dtype=dtype)["maps"])}, {"maps": {2: "height", 3: "width"}}
    return _folded(_to_onnx(Model(function, *convolutions), example, ["result"], dynamic_axes=axes))


def quantised(function, *convolutions):
    return Graph(int8.quantise(exported(function, *convolutions).serialised(), [maps()]))


def run(graph, inputs):
    return open_session(graph.serialised(), 1, optimised=True).run(None, inputs)[0]


def operators(graph):
    return Counter(node.op_type for node in graph.nodes)


@pytest.mark.parametrize(
    ("rule", "function", "left"),
    [
        (arithmetic.merge_scalings, lambda x: -(3 * x) / 7, {"Mul": 1, "Neg": 0, "Div": 0}),
        (arithmetic.merge_scalings, lambda x: 3 / (x * x + 1) / 2, {"Div": 0}),
        (arithmetic.fuse_softsign, squash, {"Softsign": 1, "Div": 0}),
        (arithmetic.fuse_softsign, lambda x: x / (x.abs() + 4), {"Softsign": 1, "Div": 0}),
        (arithmetic.fuse_softsign, lambda x: x.exp() / (x.abs() + 4), {"Softsign": 0}),
        (arithmetic.fuse_softsign, lambda x: x / (-0.01 * x.abs() + 4), {"Softsign": 0}),
        (arithmetic.fuse_ramp, lambda x: functional.hardsigmoid(4 * x), {"HardSigmoid": 1, "Mul": 0}),
        (arithmetic.fuse_ramp, lambda x: 1 - (x / -2).clamp(0, 1), {"HardSigmoid": 1, "Sub": 0, "Clip": 0}),
        (arithmetic.fuse_ramp, lambda x: (3 * x).clamp(0, 2), {"HardSigmoid": 0}),
        (arithmetic.fuse_step, lambda x: is_positive(x * 1e-20) + is_positive(x * 1e20), {"Greater": 0}),
        (arithmetic.fuse_step, lambda x: (x > 1).float(), {"Greater": 1}),
        (arithmetic.stack_last, lambda x: torch.cat([x, x.exp()], dim=1) / 3, {"Mul": 2, "Div": 0}),
        (arithmetic.stack_once, lambda x: torch.cat([x, torch.cat([-x, x.exp()], dim=1)], dim=1), {"Concat": 1}),
        (arithmetic.stack_once, lambda x: torch.cat([torch.cat([-x, x], dim=2)] * 2, dim=1), {"Concat": 2}),
        (arithmetic.slice_once, lambda x: x[:, :, :-2, 1::2], {"Slice": 1}),
        (arithmetic.slice_once, lambda x: x[:, :, 1:][:, :, 2:], {"Slice": 2}),
        (arithmetic.enlarge_by_products, lambda x: enlarge(x, 4), {"MatMul": 2}),
        (arithmetic.enlarge_by_products, lambda x: repeat(enlarge(x), 4), {"MatMul": 0}),
        (arithmetic.sum_by_products, lambda x: channel_sum(x[:, :, None] * x[:, None]), {"Conv": 1, "ReduceSum": 0}),
        (arithmetic.sum_by_products, lambda x: channel_sum(is_positive(x)), {"Conv": 1, "MatMulInteger": 0}),
        (arithmetic.sum_by_products, lambda x: x.sum(dim=2, keepdim=True).sum(dim=1), {"ReduceSum": 2}),
    ],
)
def test_arithmetic(rule, function, left):
    graph = exported(function)
    graph.exhaust(rule)
    assert {name: operators(graph)[name] for name in left} == left
    inputs = maps(7, 9)
    np.testing.assert_allclose(run(graph, inputs), function(torch.tensor(inputs["maps"])), rtol=1e-5, atol=1e-6)


def test_what_two_nodes_read_is_not_worked_out_twice():
    graph = exported(lambda x: (tripled := 3 * x).exp() + 2 * tripled)
    assert not graph.apply(arithmetic.merge_scalings)


def test_a_picture_is_moved_and_summed_as_bytes():
    graph = exported(lambda x: channel_sum(x.float().transpose(1, 2)), dtype=np.uint8)
    graph.exhaust(arithmetic.move_bytes, arithmetic.sum_by_products)
    assert (operators(graph)["MatMulInteger"], graph.nodes[-1].op_type) == (1, "Cast")
    bright = np.full((1, 3, 400, 5), 255, np.uint8)
    for picture in (bright, maps(dtype=np.uint8)["maps"]):
        np.testing.assert_array_equal(run(graph, {"maps": picture})[:, 0], picture.sum(axis=2))


def test_factors_and_stacks_pass_into_the_quantising():
    graph = quantised(lambda x, mix: mix(torch.cat([2 * x, -3 * x.abs()], dim=1)), (6, 5, 1))
    expected = run(graph, maps())
    graph.exhaust(arithmetic.stack_last, arithmetic.scale_while_quantising)
    assert (operators(graph)["QuantizeLinear"], operators(graph)["Mul"]) == (2, 1)  # a step cannot be negative
    np.testing.assert_allclose(run(graph, maps()), expected, atol=0.005 * np.ptp(expected))


def test_a_convolution_of_a_stack_is_split():
    graph = exported(
        lambda x, a, b, both: both(torch.cat([a(x).relu(), b(x)], dim=1)), (3, 4, 1), (3, 7, 1), (11, 5, 3)
    )
    expected = run(graph, maps())
    graph.apply(int8.split_joined_convolution)
    assert (operators(graph)["Conv"], operators(graph)["Concat"]) == (4, 0)
    np.testing.assert_allclose(run(graph, maps()), expected, atol=1e-5)


def residual(x, first, second):
    features = first(x)
    return features + second(features.relu())


def test_a_relu_beside_a_skip_stays_in_bytes():
    sizes = (3, 8, 1), (8, 8, 3)
    graph, expected = quantised(residual, *sizes), run(exported(residual, *sizes), maps())
    graph.apply(int8.rectify_in_bytes)
    assert (operators(graph)["Relu"], operators(graph)["QuantizeLinear"]) == (0, 1)
    np.testing.assert_allclose(run(graph, maps()), expected, atol=0.02 * np.ptp(expected))


def u_net(x, fine, coarse, head):
    return head((fine(torch.cat([x, -x], dim=1)) + repeat(coarse(functional.avg_pool2d(x, 2)))).relu())


@pytest.mark.parametrize("outputs", [1, 2, 8, 11, 16, 130])
def test_the_layout_changes_no_byte(outputs):
    graph, inputs = quantised(u_net, (6, 16, 3), (3, 16, 1), (16, outputs, 1)), maps(10, 16)
    expected = run(graph, inputs)
    graph.exhaust(arithmetic.stack_last)
    layout.group_pixels(graph, PROBES)
    graph.exhaust(layout.convolve_channels_last, layout.stay_channels_last)
    assert (operators(graph)["Transpose"], operators(graph)["Resize"]) == (3, 0)
    assert operators(graph)["Slice"] == (outputs in (1, 11, 130))
    for node in graph.nodes:
        if node.op_type == "QLinearConv":
            made, taken = graph.constants[node.input[3]].shape[:2]
            assert (made >= 16, made % 4, taken % 8) == (True, 0, 0)
    np.testing.assert_array_equal(run(graph, inputs), expected)


def test_pixels_are_not_grouped_if_some_size_leaves_one_over():
    graph, odd = quantised(lambda x, head: head(x), (3, 2, 1)), maps(7, 9)
    expected = run(graph, odd)
    layout.group_pixels(graph, [*PROBES, odd])
    np.testing.assert_array_equal(run(graph, odd), expected)


def placed(x, mix):
    half = mix(functional.avg_pool2d(x * pixel_centres(x)[:, :1], 2))
    return (half[:, :2] + pixel_centres(half)).flatten(2).reshape(1, -1, *half.shape[2:])


def test_sizes_are_worked_out_apart_and_without_weights():
    graph, unseen = exported(placed, (3, 4, 1)), maps(18, 34)
    expected = run(graph, unseen)
    share_sizes(graph, PROBES)
    once, rest = separate_sizes(graph, PROBES)
    assert (operators(once)["Conv"], operators(rest)["Shape"], operators(rest)["Range"]) == (0, 0, 0)
    session = open_session(once.serialised(), 1)
    constants = dict(zip([output.name for output in session.get_outputs()], session.run(None, unseen), strict=True))
    np.testing.assert_array_equal(run(rest, unseen | constants), expected)


def test_sums_of_depth_stay_in_float32():
    graph = exported(lambda x, mix: mix(x.abs()) * channel_sum(x), (3, 16, 1))
    found = operators(optimise(graph.serialised(), PROBES, [maps()]))
    assert (found["QLinearConv"], found["Conv"]) == (1, 1)


@pytest.mark.parametrize("groups", [1, 3])
def test_rounding_the_weights_does_not_shift_the_features(groups):
    def twice(maps, first, second):
        weight = second.weight[:, : 12 // groups]
        return functional.conv2d(first(maps + 20).relu(), weight, groups=groups)

    graph, given = exported(twice, (3, 12, 1), (12, 6, 1)), maps()
    exact = run(graph, given)
    int8.round_weights(graph, [given])
    change = run(graph, given) - exact
    assert change.std() > 1e-4  # they are rounded
    assert np.abs(change.mean(axis=(2, 3))).max() < 0.002  # over 0.01 with the biases as they were
