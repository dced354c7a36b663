import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image

from ntrans_ros import NTransError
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
        ("d.npy", np.zeros((6, 8, 3000), np.uint8), "not an image"),
    ],
)
def test_what_is_not_depth_is_refused(tmp_path, name, pixels, cause):
    write_image(tmp_path / name, pixels)
    with pytest.raises(NTransError, match=cause):
        read_depth(tmp_path / name)


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@given(st.sampled_from([".png", ".tiff", ".npy", ".pfm", ".pgm"]), st.floats(0, 1))
def test_a_file_cut_short_is_never_misread(tmp_path_factory, suffix, share):
    path = tmp_path_factory.mktemp("cut") / f"d{suffix}"
    write_image(path, DEPTH.astype("f4" if suffix == ".pfm" else "u2"))
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    try:
        depth = read_depth(path)
    except NTransError:
        return
    assert_array_equal(depth, DEPTH)


@pytest.mark.parametrize("name", ["d.tif", "d.npy", "d.npz"])
@pytest.mark.parametrize("dtype", ["i2", ">u2", "i4", "u4", "i8", ">f4", "f8"])
def test_a_number_arrives_as_it_was_saved(tmp_path, name, dtype):
    numbers = np.array([[0 if "u" in dtype else -5, 0, 1234], [32767, 70_000, 2**24 + 1]]).astype(dtype)
    save = {".tif": tifffile.imwrite, ".npy": np.save, ".npz": np.savez_compressed}[name[1:]]
    save(tmp_path / name, numbers)
    assert_array_equal(found := read_depth(tmp_path / name), numbers)
    write_image(copy := tmp_path / f"copy{name[1:].replace('npz', 'npy')}", found)
    assert_array_equal(read_depth(copy), numbers)


@pytest.mark.parametrize(
    "content",
    [
        b"P5 2 2 10000\n" + np.array([1, 2, 3000, 10000], ">u2").tobytes(),
        b"P2 2 2 10000\n1 2\n3000 10000\n",
        b"Pf\n2 2\n-0.5\n" + np.array([3000, 10000, 1, 2], "<f4").tobytes(),
        b"Pf\n2 2\n1.0\n" + np.array([3000, 10000, 1, 2], ">f4").tobytes(),
    ],
)
def test_a_header_does_not_rescale_the_numbers(tmp_path, content):
    (tmp_path / "d").write_bytes(content)
    assert_array_equal(read_depth(tmp_path / "d"), [[1, 2], [3000, 10000]])


def test_a_32_bit_tiff_that_is_named_png(tmp_path):
    tifffile.imwrite(tmp_path / "d.png", DEPTH.astype("i4") * 9)
    assert_array_equal(read_depth(tmp_path / "d.png"), DEPTH.astype("i4") * 9)


def test_numbers_that_would_be_changed_are_refused(tmp_path):
    tifffile.imwrite(tmp_path / "d.tif", DEPTH.astype("f2"))
    with pytest.raises(NTransError, match="16-bit numbers"):
        read_depth(tmp_path / "d.tif")
    with pytest.raises(NTransError, match="cannot hold int32"):
        write_image(tmp_path / "d.png", DEPTH.astype("i4"))


@pytest.mark.parametrize("shape", [(6, 8, 1), (1, 6, 8), (1, 1, 6, 8), (1, 6, 8, 1)])
def test_axes_of_length_one(tmp_path, shape):
    np.save(tmp_path / "d.npy", DEPTH.reshape(shape))
    assert_array_equal(read_depth(tmp_path / "d.npy"), DEPTH)


def test_an_archive_of_several_arrays(tmp_path):
    np.savez(tmp_path / "both.npz", rgb=RGB, depth=DEPTH)
    assert_array_equal(read_depth(tmp_path / "both.npz"), DEPTH)
    assert_array_equal(read_colour(tmp_path / "both.npz"), RGB)
    np.savez(tmp_path / "d.npz", left=DEPTH, right=DEPTH)
    with pytest.raises(NTransError, match="left, right: save one alone, or name it depth"):
        read_depth(tmp_path / "d.npz")


@pytest.mark.parametrize("channels", [["Z"], ["Y"], ["R", "G", "B"], ["ViewLayer.Depth.Z", "ViewLayer.Combined.R"]])
def test_exr(tmp_path, channels):
    exr, metres = pytest.importorskip("OpenEXR"), DEPTH / np.float32(1000)
    exr.File({}, {name: metres * ("Combined" not in name) for name in channels}).write(str(tmp_path / "d.exr"))
    write_image(tmp_path / "copy.exr", read_depth(tmp_path / "d.exr"))
    assert_array_equal(read_depth(tmp_path / "copy.exr"), metres)


@pytest.mark.parametrize("bigtiff", [False, True])
def test_an_oversize_tiff_is_refused_from_its_header(tmp_path, bigtiff):
    tifffile.imwrite(tmp_path / "d.tif", DEPTH, bigtiff=bigtiff)
    with tifffile.TiffFile(tmp_path / "d.tif", mode="r+") as file:
        file.pages[0].tags["ImageWidth"].overwrite(16384)  # its pixels are not there, so decoding would fail
    with pytest.raises(NTransError, match="16384x6, outside"):
        read_depth(tmp_path / "d.tif")
