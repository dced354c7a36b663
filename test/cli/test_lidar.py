import json
import shutil

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ntrans_ros.files.images import read_depth

INTRINSICS = "260,260,159.5,119.5"


@pytest.fixture
def scans(yard, tmp_path):
    """A data set of one frame, whose scan is stored as KITTI's are."""
    folder, points = tmp_path / "set", yard.scan()
    for part in ("rgb", "lidar"):
        (folder / part).mkdir(parents=True)
    cv2.imwrite(str(folder / "rgb/a.png"), yard.rgb[..., ::-1])
    order = np.lexsort([np.arctan2(points[:, 1], points[:, 0]) % (2 * np.pi), np.arange(len(points)) % 16])
    np.pad(points[order], ((0, 0), (0, 1))).tofile(folder / "lidar/a.bin")
    np.savetxt(folder / "lidar_to_camera.txt", yard.mount[:3])
    (folder / "frames.csv").write_text(f"id,fx,fy,cx,cy\na,{INTRINSICS}\n")
    return folder


def test_a_cloud_file_a_folder_and_a_data_set_give_the_api_s_depth(ntrans, scans, completer, yard, tmp_path):
    expected = completer.complete(yard.rgb, yard.sparse()).depth
    shutil.copy(scans / "rgb/a.png", tmp_path)
    np.save(tmp_path / "a.npy", yard.scan())
    ways = [
        ("npy", tmp_path / "a.png", tmp_path / "a.npy", "--intrinsics", INTRINSICS, "--depth-pose", yard.mount_text),
        ("tiff", scans / "rgb", scans / "lidar", "--depth-pose", scans / "lidar_to_camera.txt"),
        ("tiff", scans),
    ]
    for number, (suffix, *arguments) in enumerate(ways):
        status, _, errors = ntrans("complete", *arguments, "-o", tmp_path / str(number), "--device", "cpu")
        assert status == 0, errors
        assert_array_equal(read_depth(tmp_path / f"{number}/a_depth.{suffix}"), expected)


def test_what_a_cloud_lacks_is_named(refused, scans, yard, tmp_path):
    pair = scans / "rgb/a.png", scans / "lidar/a.bin", "-o", tmp_path / "out"
    assert "add --depth-pose" in refused("complete", *pair)
    assert "check the pose" in refused("complete", *pair, "--depth-pose", "0 0 0 0.5 0.5 0.5 0.5")
    assert "no --depth-scale" in refused("complete", *pair, "--depth-scale", 1000)
    (scans / "frames.csv").unlink()
    assert "add --intrinsics" in refused("complete", *pair, "--depth-pose", yard.mount_text)


def test_eval_hides_three_rings_of_four(ntrans, refused, scans, tmp_path):
    status, printed, errors = ntrans("eval", scans, "--baselines", "--json", tmp_path / "a.json", "--device", "cpu")
    assert status == 0, errors
    means = json.loads((tmp_path / "a.json").read_text())[str(scans)]["means"]
    assert all(0 < means[name]["rel"] < 0.5 for name in ("ntrans", "linear interpolation", "nearest pixel"))
    assert "in 2 sigma" in printed
    assert "only with --baselines" in refused("eval", scans, "--task", "repair")
    assert "name a data set" in refused("eval")
