import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image

from ntrans_ros import NTransError
from ntrans_ros.files.folders import frame_name, list_data_set
from ntrans_ros.files.images import read_colour, read_depth, write_image

DEPTH = np.arange(48, dtype=np.uint16).reshape(6, 8) * 1001
GREY = np.arange(48, dtype=np.uint8).reshape(6, 8) * 5
RGB = np.dstack([GREY, GREY // 2, 255 - GREY])


@pytest.mark.parametrize(
    ("suffix", "dtype"),
    [(".png", "u2"), (".pgm", "u2"), (".tif", "u2"), (".tiff", "f4"), (".tiff", "f8"), (".npy", "f4"), (".npy", "i8")],
)
def test_depth_formats_in_any_letter_case(tmp_path, suffix, dtype):
    write_image(tmp_path / f"d{suffix}", DEPTH.astype(dtype))
    assert_array_equal(read_depth((tmp_path / f"d{suffix}").rename(tmp_path / f"größe 1{suffix.upper()}")), DEPTH)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA"])
def test_colour_modes(tmp_path, mode):
    Image.fromarray(RGB if "R" in mode else GREY).convert(mode).save(tmp_path / "c.png")
    assert_array_equal(read_colour(tmp_path / "c.png"), np.dstack([GREY] * 3) if "L" in mode else RGB)


def test_a_palette(tmp_path):
    image = Image.fromarray(np.arange(GREY.size, dtype=np.uint8).reshape(GREY.shape))
    image.putpalette(RGB.tobytes())
    image.save(tmp_path / "c.png")
    assert_array_equal(read_colour(tmp_path / "c.png"), RGB)


@pytest.mark.parametrize("pixels", [RGB, GREY])
def test_sixteen_bit_colour(tmp_path, pixels):
    write_image(tmp_path / "c.png", pixels.astype(np.uint16) * 257)
    assert_array_equal(read_colour(tmp_path / "c.png"), np.broadcast_to(np.atleast_3d(pixels), RGB.shape))


@pytest.mark.parametrize(
    ("name", "pixels", "cause"),
    [
        ("d.png", GREY, "8-bit"),
        ("d.jpg", GREY, "8-bit"),
        ("d.png", RGB, "colourised"),
        ("d.tif", RGB, "colourised"),
        ("d.png", np.zeros((2, 5000), np.uint16), "5000x2, outside"),
        ("d.npy", np.zeros(5), "not an image"),
        ("d.npy", np.array([[{}]]), "cannot read"),
        ("d.npy", np.array([[70_000]]), "16-bit"),
    ],
)
def test_what_is_not_depth_is_refused(tmp_path, name, pixels, cause):
    write_image(tmp_path / name, pixels)
    with pytest.raises(NTransError, match=cause):
        read_depth(tmp_path / name)


@given(st.sampled_from([".png", ".tiff", ".npy"]), st.floats(0, 1))
def test_a_file_cut_short_is_never_misread(tmp_path_factory, suffix, share):
    path = tmp_path_factory.mktemp("cut") / f"d{suffix}"
    write_image(path, DEPTH)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    try:
        depth = read_depth(path)
    except NTransError:
        return
    assert_array_equal(depth, DEPTH)


@given(
    st.sampled_from(["{}", "rgb_{}", "{}.depth", "{}-Color", "depth{}"]), st.sampled_from(["01", "1305.25", "7_drawer"])
)
def test_a_frames_name_is_its_files_without_the_role(tmp_path_factory, pattern, name):
    assert frame_name(tmp_path_factory.getbasetemp() / f"{pattern.format(name)}.png") == name


@pytest.mark.parametrize(
    "index",
    ["id,source\na,lab\n", "ID ;Source\na;lab \n", "id\tsource\na\tlab\n", "\ufeffid, source\r\na, lab\r\n\r\n"],
)
def test_a_data_set(data_set, index):
    (data_set / "frames.csv").write_text(index, encoding="utf-8")
    (data_set / "rgb" / "._a.png").write_bytes(b"resource fork")
    assert [frame.source for frame in list_data_set(data_set)] == ["lab", "data", "data", "data"]


def test_two_files_for_one_frame(data_set):
    cv2.imwrite(str(data_set / "rgb" / "a.jpg"), RGB)
    with pytest.raises(NTransError, match="both frame a"):
        list_data_set(data_set)
