import bz2
import sqlite3
from contextlib import closing

import apsw
import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal
from rosbags.convert.converter import LATCH
from rosbags.rosbag1.reader import decompressors
from rosbags.typesys import get_types_from_msg

from ntrans_ros.bags.reader import open_bag
from ntrans_ros.messages.transports import decode_depth


def metadata_of(bag):
    return yaml.safe_load((bag / "metadata.yaml").read_text())["rosbag2_bagfile_information"]


def rewrite(bag, metadata):
    (bag / "metadata.yaml").write_text(yaml.safe_dump({"rosbag2_bagfile_information": metadata}))


def split(recording, path):
    first, second = recording.save(path, "MCAP", part=slice(4)), path.with_name("rest")
    (recording.save(second, "MCAP", part=slice(4, None)) / "rest.mcap").rename(first / "rest.mcap")
    rewrite(first, metadata_of(first) | {"relative_file_paths": ["in.mcap", "in/rest.mcap"]})
    return first


def without_a_definition(bag):
    """As rosbag2 records a type whose .msg file it cannot find."""
    if (file := bag / "in.mcap").exists():
        file.write_bytes(file.read_bytes().replace(b"Battery\7\0\0\0ros2msg", b"Battery\7\0\0\0unknown"))
        return bag
    with closing(sqlite3.connect(bag / "in.db3")) as database:
        database.executescript(
            "UPDATE message_definitions SET encoding = 'unknown', encoded_message_definition = ''"
            " WHERE topic_type LIKE '%Battery'"
        )
    return bag


def as_humble(bag):
    """No definitions and no hashes."""
    with closing(sqlite3.connect(bag / "in.db3")) as database:
        database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version = 3")
    metadata = metadata_of(bag) | {"version": 5}
    for entry in metadata["topics_with_message_count"]:
        del entry["topic_metadata"]["type_description_hash"]
    rewrite(bag, metadata)
    return bag


FORMATS = {
    "humble": (2, ("", ""), lambda bag, path: as_humble(bag.save(path)), "sqlite3", 8),
    "jazzy": (2, ("/zstd", "/zstd"), lambda bag, path: bag.save(path, "MCAP", "STORAGE", 9), "mcap", 9),
    "split": (2, ("/compressed", "/compressedDepth"), split, "mcap", 8),
    "zstd file": (2, ("", "/compressed"), lambda bag, path: bag.save(path, "SQLITE3", "FILE"), "sqlite3", 8),
    "bare db3": (2, ("", ""), lambda bag, path: bag.save(path, "SQLITE3", "MESSAGE") / "in.db3", "sqlite3", 8),
    "bare mcap": (2, ("", ""), lambda bag, path: bag.save(path, "MCAP", "FILE", 9) / "in.mcap.zstd", "mcap", 8),
    "ros1 lz4": (1, ("", ""), lambda bag, path: bag.save(path.with_suffix(".bag"), compression="LZ4"), "mcap", 8),
    "ros1 bz2": (1, ("", ""), lambda bag, path: bag.save(path.with_suffix(".bag"), compression="BZ2"), "mcap", 8),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_python_api_s_result(name, recorder, frames, process, streamed, tmp_path):
    frames = frames[:3]
    ros, transports, save, storage, version = FORMATS[name]
    out = process(save(recorder(ros).camera(frames, transports), tmp_path / "in"))
    expected = streamed(frames)
    assert_allclose(out.pixels(), [result.depth for result in expected], rtol=1e-5)
    assert_allclose(out.pixels("/ntrans/uncertainty"), [result.uncertainty for result in expected], rtol=1e-3)
    assert [info.k[0] for info in out.messages("/ntrans/camera_info")] == [130] * len(frames)
    assert len(out.records) == 6 * len(frames)
    metadata = metadata_of(tmp_path / "out")
    assert (metadata["storage_identifier"], metadata["version"]) == (storage, version)
    assert metadata["relative_file_paths"] == ["out_0.mcap" if storage == "mcap" else "out_0.db3"]


@pytest.mark.parametrize("kind", ["humble", "jazzy", "ros1", "undefined in mcap", "undefined in sqlite3"])
def test_originals_custom_types_and_qos_are_kept(kind, recorder, frames, process, tmp_path):
    def record(ros):
        recording = recorder(ros).camera(frames)
        recording.types.register(get_types_from_msg("float32 volts\nstring name", "robot_msgs/msg/Battery"))
        recording.add("/battery", 5, recording.message("robot_msgs/msg/Battery", volts=12.5, name="left"))
        recording.types.register(
            get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage")
        )
        recording.transform("base_link", "colour")
        return recording

    source = {
        "humble": lambda: as_humble(record(2).save(tmp_path / "in")),
        "jazzy": lambda: record(2).save(tmp_path / "in", "MCAP", version=9),
        "undefined in mcap": lambda: without_a_definition(record(2).save(tmp_path / "in", "MCAP", version=9)),
        "undefined in sqlite3": lambda: without_a_definition(record(2).save(tmp_path / "in", version=9)),
        "ros1": lambda: record(1).save(tmp_path / "in.bag"),
    }[kind]()
    out = process(source, "--compress")
    originals = [record for record in out.records if not record[0].startswith("/ntrans/")]
    assert sorted(originals) == sorted((topic, time, data) for topic, _, time, data in record(2).items)
    assert [time for _, time, _ in out.records] == sorted(time for _, time, _ in out.records)
    assert out.connections["/tf_static"].ext.offered_qos_profiles == LATCH
    assert out.connections["/battery"].msgtype == "robot_msgs/msg/Battery"
    if kind.startswith(("humble", "undefined")):
        assert not out.connections["/battery"].msgdef.data  # none is made up
    else:
        assert out.messages("/battery")[0].volts == 12.5


def test_a_qos_that_was_edited_in_the_metadata_loses_nothing(recorder, frames, process, tmp_path):
    recording = recorder().camera(frames)
    recording.transform("a", "b")
    bag = recording.save(tmp_path / "in", version=9)
    metadata = metadata_of(bag)
    topics = {
        entry["topic_metadata"]["name"]: entry["topic_metadata"] for entry in metadata["topics_with_message_count"]
    }
    topics[recorder.topics.depth]["offered_qos_profiles"] = topics["/tf_static"]["offered_qos_profiles"]
    rewrite(bag, metadata)
    out = process(bag)
    assert len(out.pixels()) == len(out.pixels(recorder.topics.depth)) == 5
    assert out.connections[recorder.topics.depth].ext.offered_qos_profiles == LATCH


def test_names_with_uri_characters_and_metadata_saved_on_windows(bag, ntrans, tmp_path):
    odd = tmp_path / "run #1? 50%é"
    odd.mkdir()
    text = (bag / "metadata.yaml").read_text()
    (bag / "metadata.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert ntrans("bag", bag.rename(odd / "in#2") / "metadata.yaml", odd / "out#3")[0] == 0
    with open_bag(odd / "out#3") as out:
        assert out.named("/ntrans/depth")[0].count == 5
    assert sorted(path.name for path in [*tmp_path.iterdir(), *odd.iterdir()]) == ["in#2", "out#3", odd.name]


def test_spot_s_three_encodings_hold_the_same_depth(real_data):
    def depth(name, transport):
        with open_bag(real_data / "bags" / "ros1-spot-codecs" / f"{name}.bag") as bag:
            return decode_depth(bag.first(f"/spot/depth/frontleft/image{transport}"))

    raw = depth("raw", "")
    assert np.count_nonzero(raw) > 10_000
    assert_array_equal(depth("compressed", "/compressed"), raw)
    assert_array_equal(depth("compressedDepth", "/compressedDepth"), raw)


def test_opening_a_bag_leaves_the_libraries_as_they_were(bag):
    with open_bag(bag):
        assert not apsw.connection_hooks
        assert decompressors["bz2"] is bz2.decompress
