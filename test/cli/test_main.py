import subprocess
import sys

import pytest


def test_the_help_loads_nothing_heavy_and_so_opencv_can_be_silenced():
    command = [sys.executable, "-X", "importtime", "-m", "ntrans_ros", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "ntrans_ros.cli" in loaded
    assert not loaded & {"cv2", "numpy", "torch"}


@pytest.mark.parametrize("command", ["demo", "complete", "bag", "node", "eval", "train", "bench", "export"])
def test_each_command_has_help(ntrans, command):
    status, output, _ = ntrans(command, "--help")
    assert status == 0
    assert output.startswith(f"usage: ntrans {command}")


def test_the_repair_options_reach_the_completer_and_a_bags_settings(refused, data_set, tmp_path):
    for command in (["complete", data_set, "-o", tmp_path / "out"], ["eval", data_set], ["bag", "in", "out"]):
        assert "max_relative_uncertainty must be from 0 to 1" in refused(*command, "--max-relative-uncertainty", 3)
