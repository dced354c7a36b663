import numpy as np
import pytest

from ntrans_ros import NTransError
from ntrans_ros.bags.discovery import Inputs, find_inputs
from ntrans_ros.bags.reader import open_bag

COLOUR, GREY, DEPTH = np.zeros((4, 4, 3), np.uint8), np.zeros((4, 4), np.uint8), np.ones((4, 4), np.uint16)
CAMERAS = {  # the topics to choose come first
    "realsense": [
        ("/camera/color/image_raw", COLOUR, "c"),
        ("/camera/aligned_depth_to_color/image_raw", DEPTH, "c"),
        ("/camera/depth/image_rect_raw", DEPTH, "d"),
        ("/camera/infra1/image_rect_raw", GREY, "d"),
        ("/camera/aligned_depth_to_infra1/image_raw", DEPTH, "d"),
    ],
    "azure": [
        ("/rgb/image_raw", COLOUR, "c"),
        ("/depth_to_rgb/image_raw", DEPTH, "c"),
        ("/depth/image_raw", DEPTH, "d"),
        ("/ir/image_raw", DEPTH, "d"),
        ("/rgb_to_depth/image_raw", COLOUR, "d"),
    ],
    "openni": [
        ("/camera/rgb/image_raw", COLOUR, ""),
        ("/camera/depth_registered/image_raw", DEPTH, ""),
        ("/camera/depth/image_raw", DEPTH, ""),
    ],
    "zed": [
        ("/zed/rgb/image_rect_color", COLOUR, "c"),
        ("/zed/depth/depth_registered", DEPTH.astype(np.float32), "c"),
        ("/zed/confidence/confidence_map", DEPTH.astype(np.float32), "c"),
        ("/zed/right/image_rect_color", COLOUR, "r"),
    ],
    "oak": [("/oak/rgb/image_raw", COLOUR, "c"), ("/oak/stereo/image_raw", DEPTH, "c")],
    "grey": [("/depth_camera/image", GREY, "c"), ("/depth_camera/depth/image", DEPTH, "c")],
}


@pytest.fixture
def find(recorder, tmp_path):
    def run(images, **given):
        recording = recorder()
        for topic, pixels, frame, *transport in images:
            recording.image(topic, 0, pixels, *transport, frame=frame)
        recording.info("/elsewhere/camera_info", 0, (4, 4), frame="c")
        with open_bag(recording.save(tmp_path / str(len(list(tmp_path.iterdir()))))) as bag:
            return find_inputs(bag, Inputs(**given))

    return run


@pytest.mark.parametrize("name", CAMERAS)
def test_colour_and_aligned_depth_are_found(find, name):
    assert find(CAMERAS[name])[:2] == (CAMERAS[name][0][0], CAMERAS[name][1][0])


def test_one_transport_is_chosen_and_the_info_is_found_by_its_frame(find):
    images = [
        (topic, pixels, "c", transport)
        for topic, pixels in (("/rgb", COLOUR), ("/depth", DEPTH))
        for transport in ("", "/compressed", "/zstd")
    ]
    assert find(images)[:3] == ("/rgb", "/depth", "/elsewhere/camera_info")


def test_two_cameras_are_listed_as_options(find):
    images = [
        (f"/{side}/{kind}", pixels, side)
        for side in ("front", "rear")
        for kind, pixels in (("rgb", COLOUR), ("depth", DEPTH))
    ]
    with pytest.raises(NTransError) as error:
        find(images)
    assert str(error.value).splitlines()[1:] == [
        f"  --rgb /{side}/rgb --depth /{side}/depth" for side in ("front", "rear")
    ]
    assert find(images, depth="/rear/depth").rgb == "/rear/rgb"
    with pytest.raises(NTransError, match=r"--rgb /typo.*it has /front/depth"):
        find(images, rgb="/typo")


def test_aligned_depth_is_preferred_and_a_given_depth_finds_its_own_colour(find):
    images = [*CAMERAS["realsense"][:2], ("/rear/rgb", COLOUR, "rear_c"), ("/rear/depth", DEPTH, "rear_d")]
    assert find(images).depth == "/camera/aligned_depth_to_color/image_raw"
    assert find(images, depth="/rear/depth").rgb == "/rear/rgb"
