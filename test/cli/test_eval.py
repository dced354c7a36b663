import json
import shutil
from html.parser import HTMLParser

import cv2
import numpy as np
import pytest
from scipy.io import savemat

from ntrans_ros.files.images import read_depth


@pytest.fixture
def evaluate(ntrans, tmp_path):
    """The mean scores of each method."""

    def run(folder, *options):
        status, _, errors = ntrans("eval", folder, "--json", tmp_path / "scores.json", "--overwrite", *options)
        assert status == 0, errors
        return json.loads((tmp_path / "scores.json").read_text())[str(folder)]["means"]

    return run


def test_saved_predictions_score_as_the_model_does(evaluate, ntrans, refused, data_set, tmp_path):
    ntrans("complete", data_set / "rgb", data_set / "raw", "-o", tmp_path / "saved")
    (saved,), ours = evaluate(data_set, "--predictions", tmp_path / "saved").values(), evaluate(data_set)["ntrans"]
    for name in ("rel", "ause", "coverage"):
        assert saved[name] == pytest.approx(ours[name], rel=0.02)
    (tmp_path / "saved" / "c_depth.png").unlink()
    assert "no prediction for the frame c" in refused("eval", data_set, "--predictions", tmp_path / "saved")
    assert "--overwrite" in refused("eval", data_set, "--json", tmp_path / "scores.json")


def test_alignment_forgives_a_wrong_unit(evaluate, data_set):
    options = "--predictions", data_set / "depth", "--prediction-scale", 500, "--task", "colour"
    assert next(iter(evaluate(data_set, *options).values()))["rel"] == pytest.approx(1)
    assert next(iter(evaluate(data_set, *options, "--align").values()))["rel"] < 1e-5


@pytest.mark.parametrize("missing", ["raw", "depth"])
def test_a_data_set_with_one_depth_folder_is_scored_on_hidden_pixels(evaluate, data_set, missing):
    shutil.rmtree(data_set / missing)
    found = evaluate(data_set, "--baselines")
    assert 0.001 < found["ntrans"]["rel"] < found["cv2.inpaint"]["rel"]


def test_the_report_stands_alone_and_names_stay_text(ntrans, data_set, tmp_path):
    name = '<img src=x onerror="alert(1)">$&amp;'
    for part in ("rgb", "raw", "depth"):
        (data_set / part / "a.png").rename(data_set / part / f"{name}.png")
    status, printed, _ = ntrans("eval", data_set, "--task", "remove", "--robustness", "--html", tmp_path / "r.html")
    parser, texts, sources = HTMLParser(), [], []
    parser.handle_data = texts.append
    parser.handle_starttag = lambda _, attributes: sources.extend(v for k, v in attributes if k in ("src", "href"))
    parser.feed((tmp_path / "r.html").read_text())
    assert status == 0
    assert name in texts
    assert "upside down" in texts
    assert "upside down" in printed
    assert len(sources) == 1 + 4 * 3
    assert all(source.startswith("data:image/") for source in sources)


@pytest.mark.parametrize("layout", ["raw", "mat"])
def test_ibims_brings_its_own_planes_edges_and_masks(evaluate, refused, layout, tmp_path):
    x = (np.arange(160) - 70.0) / 130 * np.ones((120, 1))
    wall, ones = (x < 0).astype(np.uint8), np.ones((120, 160), np.uint8)
    depth = np.where(wall, 2.0, 4.0)
    maps = {"edges": ones * (np.arange(160) == 72), "mask_wall": wall, "mask_invalid": ones, "mask_transp": ones.copy()}
    maps["mask_transp"][:9, :9], depth[:9, :9] = 0, 30  # seen through glass
    rgb, folder = np.zeros((120, 160, 3), np.uint8), tmp_path / "ibims"
    folder.mkdir()
    if layout == "mat":
        calib = np.array([[130, 0, 70], [0, 130, 60], [0, 0, 1.0]]).T
        empty = {"mask_table": np.zeros((0, 0)), "mask_floor": ones * 0}
        savemat(folder / "office_01.mat", {"data": maps | empty | {"rgb": rgb, "depth": depth, "calib": calib}})
    else:
        for part, image in (
            maps | {"rgb": rgb, "depth": np.rint(depth * 65535 / 50).astype(np.uint16), "calib": ones}
        ).items():
            (folder / part).mkdir()
            cv2.imwrite(str(folder / part / "office_01.png"), image)
        (folder / "calib" / "office_01.txt").write_text("130,130,70,60\r\n", encoding="utf-8-sig")
    (tmp_path / "saved").mkdir()
    np.save(tmp_path / "saved" / "office_01.npy", np.where(wall, 2 / (1 - x * np.tan(np.radians(5))), 4))
    (found,) = evaluate(folder, "--predictions", tmp_path / "saved").values()
    assert found["orientation"] == pytest.approx(5, abs=0.01)  # the wall alone
    assert 2 <= found["edge_accuracy"] <= 3
    assert found["rel"] < 0.02
    next(folder.glob("**/*.mat" if layout == "mat" else "**/*.txt")).write_text("broken")
    assert "office_01" in refused("eval", folder)


def test_repair_without_a_truth_scores_the_surfaces(evaluate, refused, data_set, tmp_path):
    assert evaluate(data_set, "--task", "repair", "--no-geometry")["ntrans"]["trusted_count"] > 0
    shutil.rmtree(data_set / "depth")
    found = evaluate(data_set, "--task", "repair", "--baselines", "--html", tmp_path / "report.html")
    assert found["the sensor"].keys() == {"mid_air", "normal_error"}
    assert "in mid-air" in (tmp_path / "report.html").read_text()
    (data_set / "raw").rename(data_set / "depth")
    assert "needs a sensor's depth" in refused("eval", data_set, "--task", "repair")


def test_enlarging_starts_from_a_quarter_of_each_side(evaluate, data_set, tmp_path):
    found = evaluate(data_set, "--task", "enlarge", "--baselines", "--no-geometry", "--export-inputs", tmp_path / "in")
    assert read_depth(tmp_path / "in" / "raw" / "a.tiff").shape == (30, 40)
    assert found["bilinear"]["mid_air"] > 10 * found["nearest pixel"]["mid_air"]


def test_another_method_is_scored_on_exported_inputs(evaluate, ntrans, refused, data_set, tmp_path):
    shutil.rmtree(data_set / "depth")
    assert "--export-inputs" in refused("eval", data_set, "--predictions", data_set / "raw")
    ours = evaluate(data_set, "--no-geometry", "--export-inputs", tmp_path / "fair")["ntrans"]
    assert ntrans("complete", tmp_path / "fair", "-o", tmp_path / "saved", "--outputs", "depth,uncertainty")[0] == 0
    (theirs,) = evaluate(tmp_path / "fair", "--no-geometry", "--predictions", tmp_path / "saved").values()
    assert theirs == pytest.approx(ours)


def test_a_lone_depth_folder_must_be_called_raw_or_truth(evaluate, refused, data_set):
    shutil.rmtree(data_set / "depth")
    (data_set / "frames.csv").unlink()
    as_raw = evaluate(data_set, "--no-geometry")
    (data_set / "raw").rename(data_set / "depth")
    assert "--depth-is raw or --depth-is truth" in refused("eval", data_set)
    assert evaluate(data_set, "--no-geometry", "--depth-is", "raw") == as_raw
    assert evaluate(data_set, "--no-geometry", "--depth-is", "truth") != as_raw


def test_the_depth_scale_is_the_data_sets(evaluate, refused, data_set):
    plain, halved = (
        evaluate(data_set, "--no-geometry", "--baselines", "--depth-scale", units)["nearest pixel"]
        for units in (1000, 2000)
    )
    assert halved["rmse"] == pytest.approx(plain["rmse"] / 2)
    assert "--prediction-scale" in refused("eval", data_set, "--predictions", data_set / "depth", "--depth-scale", 500)


@pytest.mark.parametrize("option", ["--json", "--html", "--export-inputs"])
def test_the_users_files_are_never_overwritten(refused, data_set, option):
    target = data_set if option == "--export-inputs" else data_set / "frames.csv"
    assert "not a result of ntrans" in refused("eval", data_set, option, target, "--overwrite")
