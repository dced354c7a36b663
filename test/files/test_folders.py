import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ntrans_ros import Camera, NTransError
from ntrans_ros.files.folders import list_data_set, list_pairs
from ntrans_ros.files.images import write_image
from ntrans_ros.files.layouts import read_calibration
from ntrans_ros.files.names import frame_name, pair_by_time

RGB, DEPTH = np.zeros((6, 8, 3), np.uint8), np.full((6, 8), 10_000, np.uint16)
CAMERA, MATRIX = Camera(20, 21, 4, 3), [20, 0, 4, 0, 21, 3, 0, 0, 1]
TUM = ["rgb/1305031102.175304.png", "depth/1305031102.160407.png", "rgb/1305031102.5.png"]
LAYOUTS = {
    "TUM": (
        TUM,
        {"rgb.txt": f"# color\n1305031102.175304 {TUM[0]}\n", "depth.txt": f"1305031102.160407 {TUM[1]}\n"},
        2,
        None,
    ),
    "associated": (["rgb/1.png", "depth/7.png"], {"associations.txt": "0.0 depth/7.png 0.5 rgb/1.png\r\n"}, 2, None),
    "nanoseconds": (["rgb/1305031102175304000.png", "depth/1305031102160407000.png"], {}, 10, None),
    "7-Scenes": (["frame-000000.color.png", "frame-000000.depth.png", "frame-000000.label.png"], {}, 10, None),
    "3DMatch": (
        ["frame-0.color.png", "frame-0.depth.png"],
        {"../camera-intrinsics.txt": "2e1\t0\t4\n0 21 3\n0 0 1\n"},
        10,
        CAMERA,
    ),
    "ScanNet": (
        ["color/0.jpg", "depth/0.png"],
        {"intrinsic/intrinsic_color.txt": "20 0 4 0\n0 21 3 0\n0 0 1 0\n0 0 0 1"},
        10,
        CAMERA,
    ),
    "shrunk": (
        ["color/0.jpg", "depth/0.png"],
        {"intrinsic/intrinsic_color.txt": "40 0 8 0\n0 42 6 0\n0 0 1 0\n0 0 0 1"},
        10,
        None,
    ),
    "Open3D": (
        ["color/0.jpg", "depth/0.png"],
        {"intrinsic.json": json.dumps({"intrinsic_matrix": [20, 0, 0, 0, 21, 0, 4, 3, 1], "depth_scale": 4000})},
        2.5,
        CAMERA,
    ),
    "BOP": (
        ["gray/000003.png", "depth/000003.png"],
        {"scene_camera.json": json.dumps({"3": {"cam_K": MATRIX, "depth_scale": 0.1}})},
        1,
        CAMERA,
    ),
}


def lay_out(folder, images, texts):
    for name in images:
        write_image(folder / name, DEPTH if "depth" in name else RGB)
    for name, text in texts.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_the_sensors_depth_with_its_unit_and_intrinsics(tmp_path, layout):
    images, texts, metres, camera = LAYOUTS[layout]
    folder = lay_out(tmp_path / "set", images, texts)
    rgb, depth = folder / images[0], folder / images[1]
    for (frame,) in (list_data_set(folder), list_pairs(rgb.parent, depth.parent)[0], list_pairs(rgb, depth)[0]):
        assert (frame.rgb, frame.raw, frame.truth, frame.camera) == (rgb, depth, None, camera)
        assert frame.read_raw() == pytest.approx(metres)
    assert list_data_set(folder, depth_scale=2000)[0].read_raw() == pytest.approx(5)


def test_tum_without_its_lists_needs_its_name_or_a_unit(tmp_path):
    folder = lay_out(tmp_path / "mine", TUM, {})
    with pytest.raises(NTransError, match=r"--depth-scale 5000 .* --depth-scale 1000"):
        list_data_set(folder)
    assert list_data_set(folder, depth_scale=1000)[0].stamp == 1305031102.175304
    assert list_data_set(folder.rename(tmp_path / "rgbd_dataset_freiburg1_xyz"))[0].read_raw() == pytest.approx(2)


@pytest.mark.parametrize("names", [["9", "10", "100"], ["t1.25", "t1.5"], ["f2_b", "f10_a", "g"]])
def test_frames_come_in_natural_order(tmp_path, names):
    lay_out(tmp_path, [f"{part}/{name}.png" for name in names for part in ("rgb", "raw")], {})
    (tmp_path / "rgb" / "._9.png").write_bytes(b"resource fork")
    assert [frame.name for frame in list_data_set(tmp_path)] == names


def test_a_recording_is_split_into_stretches_and_not_single_frames(tmp_path):
    lay_out(tmp_path, [f"{number}.{part}.png" for number in range(4) for part in ("color", "depth")], {})
    first, second, third, fourth = (frame.scene for frame in list_data_set(tmp_path))
    assert first == second != third == fourth


@given(*[st.dictionaries(st.text(max_size=2), st.floats(0, 0.2), max_size=8)] * 2)
def test_pairs_in_time_are_near_and_none_is_missed(first, second):
    pairs = pair_by_time(first, second)
    assert len(set(pairs.values())) == len(pairs)
    assert all(abs(first[name] - second[other]) < 0.0201 for name, other in pairs.items())
    for name in first.keys() - pairs.keys():
        assert all(abs(first[name] - second[other]) > 0.0199 for other in second.keys() - pairs.values())


@given(st.sampled_from(["k.txt", "k.json"]), st.text('0123456789., \n-e[]{}"', max_size=30))
def test_any_calibration_file_gives_a_camera_or_a_clear_error(tmp_path_factory, name, text):
    (path := tmp_path_factory.getbasetemp() / name).write_text(text)
    try:
        assert read_calibration(path).camera.fx > 0
    except NTransError as error:
        assert name in str(error)


@given(
    st.sampled_from(["{}", "rgb_{}", "{}.depth", "{}-Color", "depth{}"]), st.sampled_from(["01", "1305.25", "7_drawer"])
)
def test_a_frames_name_is_its_files_without_the_role(tmp_path_factory, pattern, name):
    assert frame_name(tmp_path_factory.getbasetemp() / f"{pattern.format(name)}.png") == name


def test_two_files_for_one_frame(data_set):
    cv2.imwrite(str(data_set / "rgb" / "a.jpg"), RGB)
    with pytest.raises(NTransError, match="both frame a"):
        list_data_set(data_set)
