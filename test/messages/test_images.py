import array
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from ntrans_ros import Camera, NTransError
from ntrans_ros.messages.camera_info import camera_from_message
from ntrans_ros.messages.images import colour_from_message, depth_from_message, image_fields, plain_view

any_fixture = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture(params=["plain", "cv_bridge"])
def view(request):
    if request.param == "plain":
        return plain_view
    pytest.importorskip("cv_bridge")
    from ntrans_ros.node.helpers import choose_helpers

    helpers = choose_helpers()
    if "cv_bridge" not in helpers.standard:
        pytest.skip("cv_bridge does not work with this NumPy")
    return helpers.view


def message(pixels, encoding, padding=0, big=False):
    rows = [row.astype(pixels.dtype.newbyteorder(">" if big else "<")).tobytes() + b"\xff" * padding for row in pixels]
    height, width = pixels.shape[:2]
    data = array.array("B", b"".join(rows))
    return SimpleNamespace(
        height=height, width=width, encoding=encoding, step=len(rows[0]), is_bigendian=big, data=data
    )


@any_fixture
@given(st.sampled_from([("16UC1", "u2"), ("mono16", "u2"), ("32FC1", "f4")]), st.integers(0, 5), st.booleans())
def test_depth_in_any_layout(view, kind, padding, big):
    depth = (np.arange(12).reshape(3, 4) * 301).astype(kind[1])
    assert_array_equal(depth_from_message(message(depth, kind[0], padding, big), view), depth)


R, G, B = 200, 100, 50
TILES = {
    "rgb8": [[[R, G, B]]],
    "bgr8": [[[B, G, R]]],
    "rgba8": [[[R, G, B, 9]]],
    "bgra8": [[[B, G, R, 9]]],
    "bayer_rggb8": [[[R], [G]], [[G], [B]]],
    "bayer_bggr8": [[[B], [G]], [[G], [R]]],
    "bayer_gbrg8": [[[G], [B]], [[R], [G]]],
    "bayer_grbg8": [[[G], [R]], [[B], [G]]],
    "yuv422": [[[91, 123], [175, 123]]],
    "yuv422_yuy2": [[[123, 91], [123, 175]]],
}


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize("encoding", TILES)
def test_every_encoding_gives_the_same_colour(view, encoding, padding):
    pixels = np.tile(np.array(TILES[encoding], np.uint8), (4, 4, 1))
    rgb = colour_from_message(message(pixels, encoding, padding), view)
    assert_allclose(rgb, np.broadcast_to([R, G, B], rgb.shape), atol=2 * encoding.startswith("yuv"))


@pytest.mark.parametrize("big", [False, True])
def test_sixteen_bit_grey(view, big):
    assert (colour_from_message(message(np.full((2, 2), 0x4010, np.uint16), "mono16", big=big), view) == 0x40).all()


@any_fixture
@given(
    st.sampled_from([*TILES, "16UC1", "32FC1", "jpeg"]),
    *[st.integers(0, 9)] * 2,
    st.integers(0, 40),
    st.binary(max_size=300),
)
def test_any_message_is_read_or_refused(view, encoding, height, width, step, data):
    image = SimpleNamespace(height=height, width=width, encoding=encoding, step=step, is_bigendian=0, data=data)
    for read in (colour_from_message, depth_from_message):
        try:
            pixels = read(image, view)
        except NTransError:
            continue
        assert pixels.shape[:2] == (height, width)
        assert len(data) >= height * step


def test_filling_a_message():
    depth = np.arange(12, dtype=np.float32).reshape(3, 4)[:, ::2]
    filled = SimpleNamespace(**image_fields(depth))
    assert (filled.encoding, filled.step) == ("32FC1", 8)
    assert_array_equal(depth_from_message(filled), depth)


def test_camera_info_with_a_region_and_binning():
    region = SimpleNamespace(x_offset=100, y_offset=40, width=400, height=300)
    info = SimpleNamespace(width=640, height=480, binning_x=2, binning_y=2, roi=region, distortion_model="plumb_bob")
    info.k, info.d = [500, 0, 320, 0, 510, 240, 0, 0, 1], [0.1, 0, 0, 0, 0]
    info.p = [480, 0, 300, 0, 0, 490, 200, 0, 0, 0, 1, 0]
    assert camera_from_message(info, (150, 200)) == Camera(250, 255, 110, 100, (0.1, 0, 0, 0, 0))
    assert camera_from_message(info, (150, 200), rectified=True) == Camera(240, 245, 100, 80)
    with pytest.raises(NTransError, match=r"200x150 .* 640x480"):
        camera_from_message(info, (480, 640))


def calibration(k=(500, 500, 320, 240), d=(), model="plumb_bob"):
    region = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)
    info = SimpleNamespace(width=640, height=480, binning_x=0, binning_y=0, roi=region, distortion_model=model, d=d)
    info.k = [k[0], 0, k[2], 0, k[1], k[3], 0, 0, 1]
    return info


@pytest.mark.parametrize("d", [(1, 2, 3, 4), (1, 2, 3, 4, 0), (1, 2, 0, 0, 3, 4, 0, 0)], ids=["ROS", "T265", "Orbbec"])
def test_a_fisheye_s_coefficients(d):
    camera = camera_from_message(calibration(d=np.array(d) / 100, model="equidistant"), (480, 640))
    assert (camera.fisheye, camera.distortion) == (True, (0.01, 0.02, 0.03, 0.04))


@pytest.mark.parametrize(
    ("info", "cause"),
    [
        (calibration((1, 1, 0, 0)), "focal lengths"),
        (calibration((500, 500, 0, 0)), "principal point"),
        (calibration((910, 910, 640, 360)), "another size"),
        (calibration((250, 250, 160, 120)), "another size"),
        (calibration((1e308, 1e308, 320, 240)), "finite"),
        (calibration((1e-300, 500, 320, 240)), "focal lengths"),
        (calibration(d=(1e300, 0, 0, 0, 0)), "finite"),
        (calibration(d=(-50, 0, 0, 0, 0)), "no ray"),
    ],
)
def test_a_calibration_that_cannot_belong_to_its_image(info, cause):
    with pytest.raises(NTransError, match=cause):
        camera_from_message(info, (480, 640))


def test_planar_yuv(view):
    image = message(np.array([[123] * 4] * 4 + [[175, 91] * 2] * 2, np.uint8), "nv21")
    image.height = 4
    assert_allclose(colour_from_message(image, view), np.broadcast_to([R, G, B], (4, 4, 3)), atol=2)
