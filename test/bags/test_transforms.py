import numpy as np
import pytest

WALL = np.full((120, 160, 3), 190, np.uint8), np.full((120, 160), 2000, np.uint16)
OPTIONS = "--outputs", "scan", "-p", "min_height:=-1"


def distances(out):
    return [scan.ranges[360] for scan in out.messages("/ntrans/scan")]


@pytest.mark.parametrize("namespace", ["", "/camera", "/the_only_robot"])
def test_a_moving_camera_has_a_scan_wherever_tf_covers_it(recorder, process, tmp_path, namespace):
    recording = recorder().camera([WALL] * 4)
    recording.transform("mast", "colour", topic=f"{namespace}/tf_static", optical=True)
    for number in (0, 2):  # the last image comes after the last transform
        stamp = number * recorder.period + 2_000_000
        recording.transform("base_link", "mast", float(number), topic=f"{namespace}/tf", stamp=stamp)
        if namespace == "/camera":
            recording.transform("base_link", "mast", 9.0, topic="/other_robot/tf", stamp=stamp)
    out = process(recording.save(tmp_path / "in"), *OPTIONS)
    assert distances(out) == pytest.approx([2, 3, 4], abs=0.1)
    assert "1 x cannot make scan: the transform from 'base_link' to 'mast' is late" in out.printed


def test_tf_that_never_covers_an_image_is_an_error(recorder, refused, tmp_path):
    recording = recorder().camera([WALL] * 2)
    recording.transform("base_link", "colour", topic="/tf", stamp=10**9, optical=True)
    assert "begins" in refused("bag", recording.save(tmp_path / "in"), tmp_path / "out", *OPTIONS)
    assert not (tmp_path / "out").exists()


def test_after_a_reset_the_same_stamps_have_other_poses(recorder, process, tmp_path):
    recording, topics = recorder(), recorder.topics
    recording.info(topics.info, 0, (120, 160))
    for run in (0, 1):
        for stamp in (0, 10**9):
            delay = run * 2 * 10**9
            recording.transform(
                "base_link", "colour", float(run), topic="/tf", stamp=stamp, time=stamp + delay, optical=True
            )
            for topic, pixels in zip((topics.rgb, topics.depth), WALL, strict=True):
                recording.image(topic, stamp, pixels, delay=delay)
    assert distances(process(recording.save(tmp_path / "in"), *OPTIONS)) == pytest.approx([2, 2, 3, 3], abs=0.1)


def test_later_pictures_show_that_the_first_frames_are_aligned_too(recorder, small, process, tmp_path):
    recording = recorder()
    for number, frame in enumerate([WALL] * 3 + [small]):
        for name, pixels in zip(("rgb", "depth"), frame, strict=True):
            recording.image(f"/{name}/image", number * recorder.period, pixels, frame=name)
    assert len(process(recording.save(tmp_path / "in")).pixels()) == 4
