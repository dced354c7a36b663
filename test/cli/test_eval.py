import json
import shutil
from html.parser import HTMLParser

import cv2
import numpy as np
import pytest
from scipy.io import savemat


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
    options = "--predictions", data_set / "depth", "--depth-scale", 500, "--task", "colour"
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
