import json

import cv2
import numpy as np
import pytest

from ntrans_ros.evaluation import video
from ntrans_ros.files.images import read_depth


@pytest.fixture
def recording(small, tmp_path):
    """Ten frames of a still scene, the last with a new hole."""
    (rgb, depth), folder = small, tmp_path / "recording"
    for part in ("rgb", "raw"):
        (folder / part).mkdir(parents=True)
    for number in range(2, 12):  # in the order of the alphabet, the last would come second
        depth[40:80, 50:110] *= number < 11
        cv2.imwrite(str(folder / "rgb" / f"{number}.png"), rgb[..., ::-1])
        cv2.imwrite(str(folder / "raw" / f"{number}.png"), depth)
    return folder


def test_complete_steadies_a_folder_on_request(ntrans, recording, tmp_path):
    changes = []
    for out, options in ((tmp_path / "single", []), (tmp_path / "steady", ["--video"])):
        assert ntrans("complete", recording, "-o", out, "--outputs", "depth", *options)[0] == 0
        before, after = (read_depth(out / f"{number}_depth.png").astype(float) for number in (10, 11))
        changes.append(np.abs(after - before)[40:80, 50:110].mean())
    assert changes[1] < 0.3 * changes[0]


def test_eval_scores_real_and_rendered_video(ntrans, recording, tmp_path, monkeypatch):
    monkeypatch.setattr(video, "_RENDERED_SIZE", (128, 96))
    monkeypatch.setattr(video, "_RENDERED_FRAMES", 9)
    status, printed, errors = ntrans("eval", "--video", recording, "--rendered", 1, "--json", tmp_path / "scores.json")
    assert status == 0, errors
    scores = json.loads((tmp_path / "scores.json").read_text())
    real, rendered = scores[str(recording)][0]["as it is"], scores["rendered"][0]["with passing holes"]
    assert real["steady"]["flicker"] < real["single"]["flicker"]
    assert set(rendered["steady without poses"]) == {"rel", "moving_rel", "hole_rel", "coverage"}
    assert printed.count("steady / single") == 4


def test_what_is_no_video_is_refused(refused, recording, data_set, tmp_path):
    assert "needs folders" in refused("complete", recording / "rgb", "--video", "-o", tmp_path / "out")
    assert "has 4 frames" in refused("eval", "--video", data_set)
    assert "name a data set" in refused("eval")
    assert "needs --rendered" in refused("eval", "--video", recording, "--meshes")
    assert "only as the model" in refused("eval", "--video", recording, "--baselines")
