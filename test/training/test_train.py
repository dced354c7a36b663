import json
import shutil

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ntrans_ros import Completer, NTransError
from ntrans_ros.model.architecture import Architecture
from ntrans_ros.model.network import NTransNet
from ntrans_ros.model.weights import SHIPPED_WEIGHTS, load_weights, save_weights
from ntrans_ros.training.config import TrainingConfig, load_config
from ntrans_ros.training.loop import learner
from ntrans_ros.training.optimiser import orthogonalise
from ntrans_ros.training.samples import Samples, Scene

QUICK = ("--set", "crop=[64,64]", "batch=2", "validation_samples=2", "device=cpu")


def test_steps_lower_the_loss(photo):
    torch.manual_seed(0)
    samples = Samples([Scene(photo[0], photo[2], None)], [], crop=(64, 64), sparse_share=0.5, seed=0)
    batch = torch.utils.data.default_collate([samples[index] for index in range(4)])
    learn = learner(NTransNet(Architecture()), TrainingConfig(), torch.device("cpu"))
    losses = [learn(batch, 0.003)["depth"] for _ in range(25)]
    assert losses[-1] < 0.6 * losses[0]


def test_fine_tuning_on_raw_frames_resumes_and_gives_usable_weights(ntrans, data_set, tmp_path, small):
    shutil.rmtree(data_set / "depth")
    out, shipped_steps = tmp_path / "run", load_weights(SHIPPED_WEIGHTS)[1]
    for minutes in (0.005, 0.03):
        assert ntrans("train", data_set, "-o", out, *QUICK, f"minutes={minutes}")[0] == 0
    steps = [record["steps"] for record in json.loads((out / "history.json").read_text())]
    assert shipped_steps == steps[0] < steps[1] < steps[2] == load_weights(out / "last.safetensors")[1]
    assert Completer("cpu", weights=out / "best.safetensors").complete(*small).depth.min() > 1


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
    assert (torch.linalg.svdvals(orthogonalise(matrix)) - 1).abs().max() < 0.35
