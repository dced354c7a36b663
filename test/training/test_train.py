import copy
import itertools
import json
import os
import shutil
import socket
import subprocess
import sys

import h5py
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ntrans_ros import Completer, NTransError
from ntrans_ros.model import SHIPPED_WEIGHTS
from ntrans_ros.model.architecture import Architecture
from ntrans_ros.model.network import NTransNet
from ntrans_ros.model.weights import load_weights, save_weights
from ntrans_ros.training.cluster import Cluster
from ntrans_ros.training.colour_only import Views
from ntrans_ros.training.config import TrainingConfig, load_config
from ntrans_ros.training.data import load_data
from ntrans_ros.training.optimiser import Optimiser, as_vector, orthogonalise
from ntrans_ros.training.samples import Mix, Samples
from ntrans_ros.training.scene import Scene
from ntrans_ros.training.simulation import Simulation
from ntrans_ros.training.step import learner
from ntrans_ros.training.targets import map_tensors

QUICK = ("--set", "crop=[64,64]", "batch=2", "validation_samples=2", "device=cpu")


@pytest.fixture(scope="module")
def batch(photo):
    scenes = [Scene(photo[0], photo[2])]
    samples = Samples(scenes, [], Simulation([scenes], 0), crop=(64, 64), mix=Mix(0.3, 0.3), seed=0)
    return torch.utils.data.default_collate([samples[index] for index in range(4)])


def after_two_steps(config, batch):
    torch.manual_seed(0)
    network = NTransNet(config.architecture)
    learn = learner(network, config, Cluster(torch.device("cpu")))
    assert sum(learn(batch, 0.001).values()) > sum(learn(batch, 0.001).values())
    return network.eval()


@pytest.fixture(scope="module")
def unablated(batch):
    return after_two_steps(TrainingConfig(), batch)(batch.cells).log_depth


@pytest.mark.parametrize(
    "switch",
    [
        "multi_scale=false",
        "neutrosophic=false",
        "attention=false",
        "correction=regression",
        "correction=classification",
        "bins=20",
    ],
)
def test_an_ablation_is_another_network_that_trains_and_is_stored(batch, unablated, tmp_path, switch):
    config = load_config(None, ["start_from=imagenet", f"architecture.{switch}"])
    network = after_two_steps(config, batch)
    output = network(batch.cells).log_depth
    save_weights(network, tmp_path / "ablated.safetensors", steps=2)
    assert not torch.equal(output, unablated)
    assert torch.equal(load_weights(tmp_path / "ablated.safetensors")[0](batch.cells).log_depth, output)


def test_the_hdf5_release_is_read_on_demand_once_memory_is_full(tmp_path, photo, monkeypatch):
    for scene in ("office", "kitchen", "hall"):
        (tmp_path / "train" / scene).mkdir(parents=True)
        with h5py.File(tmp_path / "train" / scene / "00001.h5", "w") as file:
            file["rgb"], file["depth"] = photo[0].transpose(2, 0, 1), photo[2]
    monkeypatch.setattr("ntrans_ros.training.data._MEMORY_FOR_FRAMES", 1)
    data = load_data([tmp_path / "train"], 0)
    assert (len(data.training[0]), len(data.validation[0])) == (2, 1)
    rgb, depth = data.training[0][-1]()[:2]
    assert np.array_equal(rgb, photo[0])
    assert np.array_equal(depth, photo[2])
    with pytest.raises(NTransError, match="not a data set"):
        load_data([tmp_path], 0)


def torchrun(*arguments):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    subprocess.run([*launcher, f"--master-port={port}", *map(str, arguments)], env=environment, check=True, timeout=300)


@pytest.mark.slow
def test_two_processes_share_one_run(data_set, tmp_path):
    torchrun(
        "-m",
        "ntrans_ros",
        "train",
        data_set,
        "-o",
        tmp_path / "run",
        *QUICK,
        "minutes=0.01",
        "threads=1",
        "generated_scenes=1",
    )
    first, last = json.loads((tmp_path / "run" / "history.json").read_text())
    assert last["steps"] > first["steps"]
    assert (tmp_path / "run" / "curves.png").stat().st_size > 0


@pytest.mark.slow
def test_two_processes_with_different_samples_keep_the_same_weights_and_leave_no_threads(batch, tmp_path):
    torch.save([batch, batch._replace(truth=batch.truth * 1.1)], tmp_path / "batches")
    (tmp_path / "step.py").write_text(f"""import torch
from ntrans_ros.training.loop import *
with join_cluster(torch.device("cpu")) as cluster:
    network = load_weights(SHIPPED_WEIGHTS)[0].train()
    own = torch.load("{tmp_path}/batches", weights_only=False)[cluster.rank]
    learner(network, TrainingConfig(), cluster)(own, 0.001)
    torch.save(network.stride2.body[0][0].weight, f"{tmp_path}/{{cluster.rank}}")
threads = [name.read_text() for name in Path("/proc/self/task").glob("*/comm")]
assert not any("gloo" in name for name in threads), "a thread that outlives the run can abort the exit"
""")
    torchrun(tmp_path / "step.py")
    first, second = (torch.load(tmp_path / rank) for rank in "01")
    assert torch.equal(first, second)
    assert not torch.equal(first, load_weights(SHIPPED_WEIGHTS)[0].stride2.body[0][0].weight)


def test_a_budget_in_steps_is_met_exactly_and_can_be_extended(ntrans, data_set, tmp_path):
    done = 0
    for budget in (2, 3, 3):
        status, _, log = ntrans(
            "train", data_set, "-o", tmp_path / "run", *QUICK, f"steps={budget}", f"pool={budget % 2}"
        )
        assert status == 0
        assert ("100%" in log) == (budget != done)  # progress is shown without a terminal too
        done = budget
    steps = [record["steps"] for record in json.loads((tmp_path / "run" / "history.json").read_text())]
    assert [count - steps[0] for count in steps] == [0, 2, 3]


def test_the_colour_only_head_learns_without_changing_the_completion(ntrans, data_set, tmp_path):
    assert ntrans("train", data_set, "-o", tmp_path, *QUICK, "steps=3", "colour_only_share=1", "pool=4")[0] == 0
    before, after = (load_weights(path)[0].state_dict() for path in (SHIPPED_WEIGHTS, tmp_path / "last.safetensors"))
    changed = {name.partition(".")[0] for name in before if not torch.equal(before[name], after[name])}
    assert changed == {"colour_only", "sigma_per_error"}


def test_steps_lower_the_loss(batch):
    torch.manual_seed(0)
    learn = learner(NTransNet(Architecture()), TrainingConfig(), Cluster(torch.device("cpu")))
    losses = [learn(batch, 0.003)["depth"] for _ in range(25)]
    assert losses[-1] < 0.6 * losses[0]


@pytest.mark.slow
def test_fine_tuning_on_raw_frames_resumes_and_gives_usable_weights(ntrans, data_set, tmp_path, small):
    shutil.rmtree(data_set / "depth")
    out, shipped_steps = tmp_path / "run", load_weights(SHIPPED_WEIGHTS)[1]
    minutes = 0
    for _ in range(2):
        assert ntrans("train", data_set, "-o", out, *QUICK, f"minutes={minutes + 0.005}")[0] == 0
        history = json.loads((out / "history.json").read_text())
        minutes = history[-1]["minutes"]  # on a busy machine, one step may overrun the budget by far
    steps = [record["steps"] for record in history]
    assert shipped_steps == steps[0] < steps[1] < steps[2] == load_weights(out / "last.safetensors")[1]
    assert Completer("cpu", weights=out / "best.safetensors").complete(*small).depth.min() > 1
    # The graphs are made once, so that the next start needs no torch.
    code = "import sys; sys.modules['torch'] = None; import ntrans_ros as n; n.Completer('cpu', weights=sys.argv[1])"
    subprocess.run([sys.executable, "-c", code, out / "best.safetensors"], check=True)


def test_weights_without_the_repair_gain_it(ntrans, data_set, tmp_path):
    save_weights(NTransNet(Architecture(repair=False)), tmp_path / "old", steps=5)
    assert (
        ntrans("train", data_set, "-o", tmp_path / "run", *QUICK, "steps=1", f"start_from={tmp_path / 'old'}")[0] == 0
    )
    assert load_weights(tmp_path / "run" / "last.safetensors")[0].architecture == Architecture()


def test_the_depth_scale_is_applied(data_set):
    plain, scaled = (load_data([data_set], 0, scale).scenes()[0] for scale in (None, 500))
    np.testing.assert_allclose([scaled.depth, scaled.raw], [2 * plain.depth, 2 * plain.raw])


def test_weights_from_elsewhere_are_not_overwritten(refused, data_set, tmp_path):
    save_weights(NTransNet(Architecture()), tmp_path / "best.safetensors", steps=0)
    assert "choose another folder" in refused("train", data_set, "-o", tmp_path, *QUICK)


def test_a_config_file_and_overrides(tmp_path):
    (tmp_path / "train.yaml").write_bytes("\ufeffminutes: 5\r\nlearning_rate: 1e-4\r\nbatch: 3\r\n".encode())
    config = load_config(tmp_path / "train.yaml", ["batch=4"])
    assert (config.minutes, config.learning_rate, config.batch) == (5, 0.0001, 4)


@pytest.mark.parametrize(
    ("setting", "cause"), [("epochs=3", "epochs"), ("batch=many", "many"), ("crop=[50,50]", "multiples")]
)
def test_bad_settings(refused, data_set, tmp_path, setting, cause):
    assert cause in refused("train", data_set, "-o", tmp_path / "run", "--set", setting)


@given(st.sampled_from(["minutes", "batch", "crop", "compile", "x"]), st.text("-0123456789.e[]{}, :an", max_size=8))
def test_any_override_is_taken_or_refused(name, value):
    try:
        config = load_config(None, [f"{name}={value}"])
    except NTransError:
        return
    assert min(config.minutes, config.batch, *config.crop) > 0


def test_orthogonalising_evens_out_the_singular_values():
    matrix = torch.randn(40, 8, generator=torch.Generator().manual_seed(0)) * torch.logspace(0, -1.5, 8)
    assert (torch.linalg.svdvals(orthogonalise(matrix.t()[None])) - 1).abs().max() < 0.35


def test_the_optimiser_is_muon_on_convolutions_and_adam_on_the_rest():
    torch.manual_seed(0)
    layers = torch.nn.Sequential(torch.nn.Conv2d(5, 7, 3), torch.nn.Conv2d(7, 60, 1), torch.nn.Conv2d(60, 9, 3))
    expected, optimiser = copy.deepcopy(layers), Optimiser(layers.to(memory_format=torch.channels_last), torch.float32)
    for parameter in expected.parameters():
        parameter.grad = torch.randn_like(parameter) / 1000
    optimiser.step(as_vector(parameter.grad for parameter in expected.parameters()), torch.tensor(0.01))

    torch.optim.Adam([layer.bias for layer in expected], 0.01, (0.9, 0.98)).step()
    for layer in expected:
        gradient = layer.weight.grad.flatten(1)
        update = orthogonalise(gradient[None]).view_as(layer.weight) * 0.2 * max(gradient.shape) ** 0.5
        layer.weight.data -= 0.01 * (update + 0.05 * layer.weight.data)
    torch.testing.assert_close(layers.state_dict(), expected.state_dict(), atol=1e-5, rtol=0)


@pytest.mark.parametrize(("bad_steps", "status"), [(1, 0), (30, 1)])
def test_a_bad_batch_is_survived_and_divergence_is_an_error(ntrans, data_set, tmp_path, monkeypatch, bad_steps, status):
    good = Views.__getitem__
    numbers = itertools.count(-2)  # validation takes the first two

    def spoilt(views, index):
        view = good(views, index)
        return view._replace(colour=view.colour * np.nan) if 0 <= next(numbers) < 2 * bad_steps else view

    monkeypatch.setattr(Views, "__getitem__", spoilt)
    answer = ntrans("train", data_set, "-o", tmp_path, *QUICK, f"steps={bad_steps + 2}", "colour_only_share=1")
    assert answer[0] == status
    assert ("diverged" if status else "not finite") in answer[2]
    assert load_weights(tmp_path / "last.safetensors")  # which refuses weights that are not finite


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
def test_replayed_steps_on_the_cuda_path_learn_as_plain_ones_do(batch):
    batches, losses = [batch, map_tensors(lambda part: part.flip(0)[[0, 0, 1, 1]], batch)], {}
    for device in map(torch.device, ("cpu", "cuda")):
        network = load_weights(SHIPPED_WEIGHTS)[0].to(device).train()
        learn = learner(network, TrainingConfig(half_precision=False, cuda_graph=True), Cluster(device))
        losses[device.type] = [float(learn(batches[step % 2], step * 1e-4)["coarse"]) for step in range(10)]
    assert losses["cuda"] == pytest.approx(losses["cpu"], rel=0.1)
    assert losses["cuda"][8] < losses["cuda"][4]
