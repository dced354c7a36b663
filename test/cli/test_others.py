import json
import re
import shutil
import sys
from statistics import fmean

import numpy as np
import onnx
import pytest

from ntrans_ros.files.images import read_colour
from ntrans_ros.files.saving import check_replaceable
from ntrans_ros.geometry.depth import to_metres
from ntrans_ros.inference.engines.cpu import open_session


@pytest.mark.parametrize("with_ros", [True, False])
def test_demo(ntrans, tmp_path, monkeypatch, with_ros):
    monkeypatch.setattr("ntrans_ros.cli.demo._FRAMES", 5)
    if with_ros:
        pytest.importorskip("rclpy")
    else:
        monkeypatch.setitem(sys.modules, "rclpy", None)
    status, output, _ = ntrans("demo", "-o", tmp_path / "demo.png")
    ours, *filters = map(float, re.findall(r"REL ([\d.]+)%", output))
    assert status == 0
    assert ours < 0.9 * min(filters)
    assert ("over DDS" if with_ros else "no rclpy") in output
    assert read_colour(tmp_path / "demo.png").shape[1] > 1000


def test_the_demo_replaces_only_its_own_picture(refused, tmp_path):
    (tmp_path / "holiday.png").write_text("mine")
    assert "not replaced" in refused("demo", "-o", tmp_path / "holiday.png")


def test_export(ntrans, refused, tmp_path, completer, small):
    out = tmp_path / "model.onnx"
    assert ntrans("export", "-o", out, "--size", "160x120")[0] == 0
    depth = open_session(out, 2).run(["completed"], {"rgb": small[0][None], "depth": to_metres(small[1])[None, None]})
    assert np.abs(depth[0][0, 0] / completer.complete(*small).depth - 1).mean() < 0.005
    readers = {node.op_type for node in onnx.load(out).graph.node if "rgb" in node.input}
    assert readers == {"Cast"}  # all that TensorRT does with uint8
    assert "--overwrite" in refused("export", "-o", out)
    check_replaceable([out], overwrite=True)
    out.write_text("mine")
    assert "not a result of ntrans" in refused("export", "-o", out, "--overwrite")
    assert "640x480" in refused("export", "--size", "large")
    assert "outside" in refused("export", "--size", "9000x9000")


def test_bench(ntrans, refused, data_set):
    status, output, _ = ntrans("bench", "--sizes", "64x48", "--frames", 2)
    assert status == 0
    for row in (r"holes +complete", r"sparse +model", r"holes +cv2\.inpaint"):
        assert re.search(rf"64x48 +{row} +[\d.]+ +[\d.]+\n", output)
    output = ntrans("bench", "--data", data_set, "--sizes", "160x120", "--frames", 2, "--bag")[1]
    assert re.search(r"4 frames +bag in mcap, mean +[\d.]+\n", output)
    assert "no depth image of a size" in refused("bench", "--data", data_set)


def test_eval(ntrans, refused, data_set, tmp_path):
    status, output, _ = ntrans("eval", data_set, "--baselines", "--json", tmp_path / "scores.json")
    frames = json.loads((tmp_path / "scores.json").read_text())[str(data_set)]["frames"]
    left = fmean(frame["scores"]["rel"] for frame in frames if (frame["method"], frame["source"]) == ("ntrans", "left"))
    assert (status, len(frames)) == (0, 12)
    assert re.search(rf"left +2 +[\d.]+ +[\d.]+ +{left:.2%}", output)
    assert "not a data set" in refused("eval", tmp_path)
    (data_set / "depth" / "a.png").unlink()
    assert "lacks a partner" in refused("eval", data_set)


def test_eval_of_obstacles(ntrans, refused, data_set):
    assert "fx, fy, cx and cy" in refused("eval", data_set, "--obstacles")
    (data_set / "frames.csv").write_text("id,fx,fy,cx,cy\n" + "".join(f"{name},249,249,80,60\n" for name in "abcd"))
    recovered, phantom = map(float, re.findall(r"([\d.]+)% of", ntrans("eval", data_set, "--obstacles")[1]))
    assert recovered > 5 > phantom
    shutil.rmtree(data_set / "depth")
    for name in "bcd":
        for part in ("rgb", "raw"):
            shutil.copy(data_set / part / "a.png", data_set / part / f"{name}.png")
    assert re.findall(r"([\d.]+)% of", ntrans("eval", data_set, "--obstacles")[1]) == ["0.00", "0.00"]
    (data_set / "rgb.txt").write_text("1 raw/a.png\n")
    assert "states its own unit" in refused("eval", data_set, "--obstacles")


def test_eval_of_the_obstacle_course(ntrans, refused, data_set, tmp_path, monkeypatch):
    monkeypatch.setattr("ntrans_ros.evaluation.course.SCENES", ["open door"])  # all of them take ten seconds
    table = ntrans("eval", "--obstacles", "--variations", "1", "--picture", tmp_path / "course.png")[1]
    assert re.search(r"open door +1/1 +1/1", table)
    assert (tmp_path / "course.png").stat().st_size > 10_000
    assert "must be positive" in refused("eval", "--obstacles", "--variations", "0")
    assert "no data set" in refused("eval", data_set, "--obstacles", "--variations", "2")
