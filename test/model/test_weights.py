import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from ntrans_ros import Completer, NTransError
from ntrans_ros.model import SHIPPED_WEIGHTS
from ntrans_ros.model.architecture import Architecture
from ntrans_ros.model.network import NTransNet
from ntrans_ros.model.weights import load_weights, save_weights


@pytest.fixture
def path(tmp_path):
    return tmp_path / "own.safetensors"


def test_the_shipped_weights_are_small_and_trained():
    assert SHIPPED_WEIGHTS.stat().st_size < 10_000_000
    assert load_weights(SHIPPED_WEIGHTS)[1] > 1000


def test_a_file_carries_its_architecture(path):
    network = NTransNet(Architecture(widths=(8, 16, 16, 24), bins=20, dense_cells=5000))
    save_weights(network, path, steps=7)
    loaded, steps = load_weights(path)
    assert (loaded.architecture, steps) == (network.architecture, 7)
    torch.testing.assert_close(loaded.state_dict(), network.state_dict())


def test_format_1_gives_what_it_gave(path, photo):
    """format_1.npy holds every 13th row and column of the three maps that the first release gave for the photo."""
    here = Path(__file__).parent
    released = subprocess.run(
        ["git", "show", "393a984:ntrans_ros/weights/ntrans.safetensors"], cwd=here, capture_output=True
    )
    if released.returncode:
        pytest.skip("the released weights are in the repository's history, which is not here")
    path.write_bytes(released.stdout)
    result = Completer("cpu", weights=path).complete(*photo[:2])
    maps = np.stack([result.depth, result.uncertainty, result.indeterminacy])
    np.testing.assert_allclose(maps[:, ::13, ::13], np.load(here / "format_1.npy"), rtol=1e-3, atol=1e-5)
    assert not result.corrected.any()


def test_loading_leaves_the_random_sequence_alone():
    before = torch.get_rng_state()
    load_weights(SHIPPED_WEIGHTS)
    assert torch.equal(torch.get_rng_state(), before)


def test_missing(path):
    with pytest.raises(NTransError, match="no weights file"):
        Completer("cpu", weights=path)


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-99], lambda data: data[:-999] + bytes(999)])
def test_damaged(path, damage):
    path.write_bytes(damage(SHIPPED_WEIGHTS.read_bytes()))
    with pytest.raises(NTransError, match="damaged"):
        load_weights(path)


def test_a_pickle_is_refused(path):
    torch.save(load_file(SHIPPED_WEIGHTS), path)
    with pytest.raises(NTransError, match="not a safetensors file"):
        load_weights(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"ntrans_format": "99"}, "format 99"),
        ({"ntrans_format": None}, "does not hold ntrans weights"),
        ({"architecture": '{"widths": [8, 8, 8, 24]}'}, "do not match the architecture"),
        ({"architecture": '{"widths": [32, 48, 64, 96], "heads": 5}'}, "do not match the architecture"),
        ({"architecture": '{"widths": [32, 48, 64, 96], "window": 4}'}, "do not match the architecture"),
        ({"architecture": '{"widths": [32, 48, 64, 9600000]}'}, "do not match the architecture"),
        ({"architecture": "{"}, "do not match the architecture"),
    ],
)
def test_mismatched(path, change, cause):
    with safe_open(SHIPPED_WEIGHTS, "pt") as file:
        metadata = {name: value for name, value in (file.metadata() | change).items() if value}
    save_file(load_file(SHIPPED_WEIGHTS), path, metadata)
    with pytest.raises(NTransError, match=cause):
        load_weights(path)
