import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import settings

from ntrans_ros import Camera, Completer
from ntrans_ros.cli import main
from ntrans_ros.evaluation.motorcycle import CAMERA, motorcycle
from ntrans_ros.geometry.depth import to_uint16
from ntrans_ros.scenes.sensors.sight import shadow_holes
from ntrans_ros.training.corruptions import specular_holes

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
def serial_completer():
    """As in the node and the bags. Another number of threads can change a result's last bit."""
    return Completer("cpu", threads=1)


@pytest.fixture(scope="session")
def photo():
    """Colour, uint16 depth with holes, and true metres, at 640x480. Read-only, so no test or product changes them."""
    rgb, _, truth = motorcycle()
    dark = cv2.blur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (5, 5)) < 25
    arrays = rgb, to_uint16(truth * ~(dark | specular_holes(rgb) | shadow_holes(truth, CAMERA.fx * 0.075))), truth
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


class Yard:
    """Upright panels that a lidar scans exactly: a wall at 6 m, a box at 1.5 m, and a pole of 3 cm at 2 m."""

    camera, shape = Camera(260, 260, 159.5, 119.5), (240, 320)
    panels = ((6, -99, 99, -99, 99), (2, 0.6, 0.63, -99, 99), (1.5, -0.55, 0.05, -0.2, 99))  # z, then spans of x and y
    mount = np.array([[0, -1, 0, 0.2], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1.0]])  # x forward, 20 cm to the right
    mount_text = "0.2 0 0 0.5 -0.5 0.5 0.5"

    def __init__(self):
        rays = self.camera.rays(self.shape).T
        self.truth = self.cast(np.zeros(3), rays)[:, 2].reshape(self.shape)
        self.rgb = (np.array([[200, 60, 40], [30, 30, 30], [170, 190, 200]], np.uint8))[
            np.digitize(self.truth, [1.7, 3])
        ]

    def cast(self, origins, rays):
        """Nx3 points in the optical frame."""
        found = np.zeros_like(rays, float)
        for z, left, right, top, bottom in self.panels:
            x, y, _ = (points := origins + rays * ((z - origins[..., 2]) / rays[:, 2])[:, None]).T
            hit = (left < x) & (x < right) & (top < y) & (y < bottom)
            found[hit] = points[hit]
        return found

    def beams(self, scatter=False):
        """Nx3 directions in the optical frame, in the order of a 16-ring lidar's sweep, or a Mid-360's density."""
        up, across = (angles.ravel() for angles in np.meshgrid(np.linspace(-15, 15, 16), np.linspace(-45, 45, 451)))
        if scatter:
            up, across = np.random.default_rng(0).uniform([-25, -45], [25, 45], (4300, 2)).T
        return np.stack([np.sin(np.radians(across)), -np.tan(np.radians(up)), np.cos(np.radians(across))], axis=1)

    def scan(self):
        """Nx3 float32 in the frame of the lidar at `mount`."""
        place = self.mount[:3, 3]
        return ((self.cast(place, self.beams()) - place) @ self.mount[:3, :3]).astype(np.float32)

    def sparse(self):
        return self.camera.project(self.scan(), self.shape, pose=self.mount)

    @staticmethod
    def cloud_fields(points, new_field, **columns):
        """A PointCloud2's fields for Nx3 points and further columns."""
        columns = dict(zip("xyz", points.T, strict=True)) | columns
        records = np.rec.fromarrays(list(columns.values()), names=list(columns))
        kinds = {"uint32": 6, "float32": 7, "float64": 8}
        fields = [
            new_field(name=name, offset=offset, datatype=kinds[kind.name], count=1)
            for name, (kind, offset) in records.dtype.fields.items()
        ]
        sizes = {"height": 1, "width": len(records), "point_step": records.itemsize, "row_step": records.nbytes}
        return sizes | {"fields": fields, "data": np.frombuffer(records.tobytes(), np.uint8)}


@pytest.fixture(scope="session")
def yard():
    return Yard()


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
