import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import settings

from ntrans_ros import Completer
from ntrans_ros.cli import main
from ntrans_ros.cli.demo import motorcycle

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = "214"


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def completer():
    return Completer("cpu")


@pytest.fixture(scope="session")
def photo():
    """Colour, uint16 depth with holes, and true metres, at 640x480. Read-only, so no test or product changes them."""
    arrays = motorcycle()
    for array in arrays:
        array.flags.writeable = False
    return arrays


@pytest.fixture
def small(photo):
    """Colour and uint16 depth at 160x120."""
    return photo[0][::4, ::4].copy(), photo[1][::4, ::4].copy()


@pytest.fixture
def data_set(photo, tmp_path):
    """Four frames in the data set layout, of two sources."""
    folder = tmp_path / "data"
    rgb, raw, truth = (array[::4, ::4] for array in photo)
    for part, image in (("rgb", rgb[..., ::-1]), ("raw", raw), ("depth", np.rint(truth * 1000).astype(np.uint16))):
        (folder / part).mkdir(parents=True)
        for name, flipped in zip("abcd", (image, image[::-1], image[:, ::-1], image[::-1, ::-1]), strict=True):
            cv2.imwrite(str(folder / part / f"{name}.png"), flipped)
    (folder / "frames.csv").write_text("id,source,scene\na,left,1\nb,left,2\nc,right,3\nd,right,4\n")
    return folder


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("NTRANS_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not (folder / "bench").is_dir():
        pytest.skip("the benchmark data is not here: set NTRANS_DATA to the folder that holds bench/")
    return folder


@pytest.fixture
def ntrans(capfd):
    """Runs the command, and returns its status, output and errors."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def refused(ntrans):
    """Runs a command that must fail with one line, and returns the line."""

    def run(*arguments):
        status, _, errors = ntrans(*arguments)
        lines = [line for line in errors.splitlines() if not line.startswith(("running on", "training on"))]
        assert status != 0
        assert len(lines) == 1, errors
        return lines[0]

    return run
