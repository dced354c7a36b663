import bz2
import resource
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import cv2
import lz4.frame
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ntrans_ros import NTransError
from ntrans_ros.bags import unpacking
from ntrans_ros.bags.reader import open_bag


@pytest.fixture
def refusal(refused, tmp_path):
    """The error for a bag. No file may have changed or appeared."""

    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def run(source, *options, out=tmp_path / "out"):
        before = files()
        line = refused("bag", source, out, *options)
        assert files() == before
        return line

    return run


def test_bad_frames_are_counted_and_the_rest_go_on(recorder, frames, process, tmp_path):
    frames = [*frames, (frames[0][0], frames[0][1] * 0), frames[0]]
    recording = recorder().camera(frames, ("", "/compressedDepth"))
    recording.items[1][3] = recording.items[1][3].replace(b"PNG", b"XXX")
    recording.items[4][3] = recording.items[4][3][:50]
    del recording.items[9]  # the fourth colour image
    out = process(recording.save(tmp_path / "in"))
    assert [bool(np.isnan(depth).all()) for depth in out.pixels()] == [False, False, True, False]
    for words in (
        "4 of 5 pairs",
        "1 x not completed",
        "message is damaged",
        "1 x depth unpaired",
        "1 x the sensor is blind",
    ):
        assert words in out.printed
    assert len(out.records) == len(recording.items) + 3 * 4


def test_nothing_is_replaced_unasked_and_the_input_never(bag, process, refusal, tmp_path):
    process(bag)
    assert "--overwrite" in refusal(bag, "--depth-16bit")
    assert "already has /ntrans/" in refusal(tmp_path / "out", out=tmp_path / "twice")
    (tmp_path / "link").symlink_to(bag)
    for out in (bag, bag / "inside", tmp_path, tmp_path / "link"):
        assert "overlaps" in refusal(bag, "--overwrite", out=out)
    assert "overlaps" in refusal(bag / "in.db3", "--overwrite", out=bag)
    assert "slop" in refusal(bag, "--overwrite", "-p", "slop:=0.0001")  # the old result outlives a failure
    assert process(bag, "--overwrite", "--depth-16bit").pixels()[0].dtype == np.uint16
    (tmp_path / "out" / "notes.txt").write_text("mine")
    assert "not replaced" in refusal(bag, "--overwrite")


def test_a_recording_is_never_replaced(bag, recorder, frames, refusal, tmp_path):
    tuesday = recorder().camera(frames[:1]).save(tmp_path / "tuesday")
    before = {file.name: file.read_bytes() for file in tuesday.iterdir()}
    assert "not replaced" in refusal(bag, "--overwrite", out=tuesday)
    assert {file.name: file.read_bytes() for file in tuesday.iterdir()} == before


@pytest.mark.parametrize(
    ("storage", "tool"), [("MCAP", "mcap recover"), ("SQLITE3", "sqlite3"), ("ROS1", "rosbag reindex")]
)
def test_a_truncated_bag_names_its_repair(storage, tool, recorder, frames, refusal, tmp_path):
    ros1 = storage == "ROS1"
    bag = recorder(1 if ros1 else 2).camera(frames).save(tmp_path / ("in.bag" if ros1 else "in"), storage)
    file = bag if ros1 else next(bag.glob("in.*"))
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert tool in refusal(bag)


def test_an_unfinished_recording_is_not_read_in_part(bag, refusal):
    (bag / "in.db3-wal").write_bytes(b"pages")
    assert "wal_checkpoint" in refusal(bag)
    (bag / "metadata.yaml").unlink()
    assert "ros2 bag reindex" in refusal(bag)


def test_jpeg_depth_is_refused(recorder, small, refusal, tmp_path):
    recording, jpeg = recorder(), cv2.imencode(".jpg", (small[1] >> 5).astype(np.uint8))[1]
    recording.image("/rgb", 0, small[0])
    recording.add(
        "/depth/compressed",
        0,
        recording.message("CompressedImage", 0, format="16UC1; jpeg compressed mono8", data=jpeg),
    )
    assert "lost its distances" in refusal(recording.save(tmp_path / "in"))


def test_an_oversized_image_stops_the_run(recorder, frames, refusal, tmp_path):
    huge = frames[0][0], np.zeros((60, 5000), np.uint16)
    assert "5000x60" in refusal(recorder().camera([*frames, huge], ("", "/compressedDepth")).save(tmp_path / "in"))


@pytest.mark.parametrize(("storage", "mode"), [("MCAP", "STORAGE"), ("SQLITE3", "MESSAGE"), ("SQLITE3", "FILE")])
def test_a_decompression_bomb_is_refused(storage, mode, recorder, frames, refusal, tmp_path, monkeypatch):
    recording = recorder()
    recording.items.append(["/bomb", "sensor_msgs/msg/Image", 1, bytes(2**25)])
    monkeypatch.setattr(unpacking, "_LARGEST_BLOCK", 2**24)
    assert "decompression bomb" in refusal(recording.save(tmp_path / "in", storage, mode))


@given(st.sampled_from([("lz4", lz4.frame.compress), ("bz2", bz2.compress)]), st.binary(), st.binary())
def test_limited_unpacking_is_exact(codec, first, second):
    name, pack = codec
    assert unpacking.unpack(name, pack(first) + pack(second)) == first + second
    with pytest.raises(EOFError):
        unpacking.unpack(name, pack(first)[:-1])


def test_any_damaged_byte_is_read_or_refused(recorder, tmp_path):
    recording, random = recorder(), np.random.default_rng(0)
    recording.transform("a", "b")
    file = recording.save(tmp_path / "in", "MCAP") / "in.mcap"
    whole, refusals = file.read_bytes(), 0
    for place in random.integers(len(whole), size=60):
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 0x81]) + whole[place + 1 :])
        try:
            with open_bag(file) as bag:
                assert len(list(bag.records(bag.topics))) == sum(topic.count for topic in bag.topics)
        except NTransError:
            refusals += 1
    assert refusals > 3


def test_free_space_is_checked_first(bag, refusal, process, monkeypatch, tmp_path):
    process(bag, out="fits")
    size = (tmp_path / "fits" / "fits_0.db3").stat().st_size
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0.9 * size))
    assert "MB free" in refusal(bag)
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1.1 * size))
    process(bag)


@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
def test_a_full_disk_leaves_nothing(storage, recorder, frames, refusal, tmp_path):
    bag, limits = recorder().camera(frames).save(tmp_path / "in", storage), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, limits[1]))
    try:
        line = refusal(bag)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "cannot write" in line or "too large" in line


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_leaves_nothing_that_looks_finished(how, recorder, small, tmp_path):
    bag = recorder().camera([small] * 200).save(tmp_path / "in", "MCAP")
    with subprocess.Popen([sys.executable, "-m", "ntrans_ros", "bag", bag, tmp_path / "out"]) as run:
        while run.poll() is None and not list(tmp_path.glob("out.unfinished-*/new/out/*.mcap")):
            time.sleep(0.02)
        run.send_signal(how)
    assert run.returncode != 0
    assert list(tmp_path.rglob("metadata.yaml")) == [bag / "metadata.yaml"]
    assert len(list(tmp_path.iterdir())) == (2 if how == signal.SIGKILL else 1)
