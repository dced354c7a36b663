import subprocess
import sys

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from ntrans_ros.files.images import read_colour, read_depth, write_image
from ntrans_ros.geometry.depth import to_metres, to_uint16


@pytest.fixture
def files(tmp_path, small):
    write_image(tmp_path / "rgb.png", small[0])
    write_image(tmp_path / "one.png", small[1])
    return tmp_path / "rgb.png", tmp_path / "one.png", "-o", tmp_path / "out", "--device", "cpu"


def test_one_pair(ntrans, files, completer, small):
    status, _, errors = ntrans("complete", *files)
    expected, out = completer.complete(*small), files[3]
    assert (status, errors) == (0, "running on cpu, because it was asked for\n")
    assert_array_equal(read_depth(out / "one_depth.png"), to_uint16(expected.depth))
    assert_array_equal(read_depth(out / "one_uncertainty.tiff"), expected.uncertainty)
    assert read_colour(out / "one_picture.png").std() > 30


def test_depth_comes_back_in_its_own_type_and_unit(ntrans, files, completer, small):
    rgb, depth, _, out, *_ = files
    expected = completer.complete(*small).depth
    write_image(depth, small[1] * 5)
    write_image(depth.with_name("two.npy"), to_metres(small[1]))
    assert ntrans("complete", *files, "--depth-scale", 5000)[0] == 0
    assert ntrans("complete", rgb, depth.with_name("two.npy"), *files[2:])[0] == 0
    np.testing.assert_allclose(read_depth(out / "one_depth.png"), expected * 5000, atol=1)
    assert_array_equal(np.load(out / "two_depth.npy"), expected)


def test_folders_go_on_past_a_bad_frame_and_report_it(ntrans, data_set, tmp_path):
    (data_set / "raw" / "b.png").write_bytes(b"not a picture")
    (data_set / "raw" / "c.png").unlink()
    (data_set / "raw" / "d.png").rename(data_set / "raw" / "d.PNG")
    status, _, errors = ntrans("complete", data_set / "rgb", data_set / "raw", "-o", tmp_path / "out")
    assert status == 1
    assert sorted(path.name for path in (tmp_path / "out").glob("*_depth.png")) == ["a_depth.png", "d_depth.png"]
    assert "b.png" in errors
    assert "c.png has no partner" in errors


def test_only_our_own_results_are_overwritten_and_only_when_asked(ntrans, refused, files):
    assert ntrans("complete", *files)[0] == 0
    assert "--overwrite" in refused("complete", *files)
    assert ntrans("complete", *files, "--overwrite")[0] == 0
    (files[3] / "one_picture.png").write_text("mine")
    assert "not a result of ntrans" in refused("complete", *files, "--overwrite")
    assert (files[3] / "one_picture.png").read_text() == "mine"


def test_an_input_is_never_overwritten(refused, files):
    depth = files[1].rename(files[1].with_name("one_depth.png"))
    assert "would replace the input" in refused("complete", files[0], depth, "-o", depth.parent, "--overwrite")


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("bad.png", lambda depth: (depth // 20).astype(np.uint8), "8-bit"),
        ("bad.png", lambda depth: depth * 0, "fewer than 10"),
        ("bad.png", lambda depth: depth[:, :90], "not registered"),
        ("bad.tiff", lambda depth: depth.astype(np.float32), "--depth-scale"),
    ],
)
def test_bad_depth(refused, files, small, name, spoil, cause):
    write_image(files[1].with_name(name), spoil(small[1]))
    line = refused("complete", files[0], files[1].with_name(name), *files[2:])
    assert cause in line
    assert name in line
    assert not files[3].exists()


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
def test_a_damaged_file_gives_one_line(files, small, suffix):
    depth = files[1].with_suffix(suffix)
    write_image(depth, small[1])
    depth.write_bytes(depth.read_bytes()[:500])
    command = [sys.executable, "-m", "ntrans_ros", "complete", files[0], depth, *files[2:]]
    _, line = subprocess.run(command, capture_output=True, text=True, check=False).stderr.splitlines()
    assert line.startswith(f"ntrans: cannot read {depth}")


def test_mistakes_on_the_command_line(refused, files):
    assert "does not exist" in refused("complete", "nothing.png", *files[1:])
    assert "two files or two folders" in refused("complete", files[0].parent, *files[1:])
    assert "positive" in refused("complete", *files, "--depth-scale", "nan")
    assert "required" in refused("complete")


@pytest.mark.parametrize("kind", ["1", "L", "P", "RGB", "RGBA", "alpha", "I;16", "jpg", "npy"])
def test_a_mask_as_people_save_it(ntrans, completer, data_set, small, tmp_path, kind):
    mask = np.zeros((120, 160), bool)
    mask[37:83, 61:99] = True
    file = tmp_path / ("mask." + (kind if kind in ("jpg", "npy") else "png"))
    if kind == "npy":
        np.save(file, mask)
    elif kind in ("alpha", "I;16"):
        cv2.imwrite(str(file), np.uint8(mask[..., None] * [0, 0, 0, 255]) if kind == "alpha" else np.uint16(mask))
    else:
        Image.fromarray(mask).convert("L" if kind == "jpg" else kind).save(file)
    assert ntrans("complete", data_set / "rgb/a.png", data_set / "raw/a.png", "--remove", file, "-o", tmp_path)[0] == 0
    expected = completer.complete(*small, remove=mask)
    assert np.abs(cv2.imread(str(tmp_path / "a_depth.png"), -1) - 1000 * expected.depth).max() < 1
    assert np.array_equal(cv2.imread(str(tmp_path / "a_image.png"))[..., ::-1], expected.image)


def test_with_no_depth_it_is_estimated_from_colour(ntrans, completer, data_set, small, tmp_path):
    assert "4 frames" in (printed := ntrans("complete", data_set / "rgb", "-o", tmp_path)[1])
    assert "from colour alone" in printed
    depth = cv2.imread(str(tmp_path / "a_depth.png"), -1)
    assert np.abs(depth - 1000 * completer.complete(small[0], None).depth).max() < 1


@pytest.mark.parametrize(("suffix", "dtype", "units"), [(".tif", "i4", 1e5), (".npy", "f8", 7), (".pfm", "f4", 3)])
def test_kept_readings_are_saved_as_the_same_numbers(ntrans, files, small, suffix, dtype, units):
    numbers = (small[1] * (units / 1000)).astype(dtype)
    write_image(depth := files[1].with_suffix(suffix), numbers)
    assert ntrans("complete", files[0], depth, *files[2:], "--depth-scale", units, "--keep-measured")[0] == 0
    saved = read_depth(files[3] / f"one_depth{suffix}")
    assert saved.dtype == dtype
    assert saved.all()
    assert_array_equal(saved[numbers > 0], numbers[numbers > 0])


def test_chosen_outputs(ntrans, refused, files, completer, small):
    assert "--intrinsics" in refused("complete", *files, "--outputs", "cloud")
    assert "choose from" in refused("complete", *files, "--outputs", "mesh")
    assert "fx,fy,cx,cy" in refused("complete", *files, "--intrinsics", "250,80,60")
    assert ntrans("complete", *files, "--outputs", "trusted,cloud", "--intrinsics", "250,251,80,60")[0] == 0
    expected, out = completer.complete(*small, camera=(250, 251, 80, 60)), files[3]
    assert sorted(path.name for path in out.glob("[!.]*")) == ["one_cloud.ply", "one_trusted.png"]
    assert_array_equal(read_depth(out / "one_trusted.png"), to_uint16(expected.depth) * expected.trusted)
    header, body = (out / "one_cloud.ply").read_bytes().split(b"end_header\n", 1)
    vertices = np.frombuffer(body, [("point", "<f4", 3), ("rgb", "u1", 3), ("sigma", "<f4")]).reshape(120, 160)
    assert b"element vertex 19200\n" in header
    for name, values in {"point": expected.points(), "rgb": small[0], "sigma": expected.uncertainty}.items():
        assert_array_equal(vertices[name], values)
