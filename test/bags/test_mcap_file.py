"""What only MCAP holds, written and read back with the `mcap` library alone."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader
from mcap.writer import CompressionType, IndexType, Writer

from ntrans_ros.bags import mcap_file
from ntrans_ros.bags.mcap_file import McapFile
from ntrans_ros.bags.unpacking import ZSTD_MAGIC

LAYOUTS = {
    "indexed": {},
    "lz4, with no message index": {"compression": CompressionType.LZ4, "index_types": IndexType.CHUNK},
    "no chunks": {"use_chunking": False},
    "no summary": {
        "index_types": IndexType.NONE,
        **dict.fromkeys(["repeat_channels", "repeat_schemas", "use_statistics", "use_summary_offsets"], False),
    },
    "no channels in the summary": {"repeat_channels": False},
}


def everything(path):
    with path.open("rb") as stream:
        reader = make_reader(stream, validate_crcs=True)
        messages = [
            (
                schema and (schema.name, schema.encoding, schema.data),
                (channel.topic, channel.message_encoding, channel.metadata.get("mount")),
                (message.log_time, message.publish_time, message.sequence, message.data),
            )
            for schema, channel, message in reader.iter_messages()
            if not channel.topic.startswith("/ntrans/")
        ]
        return messages, list(reader.iter_attachments()), list(reader.iter_metadata())


@pytest.fixture
def rich(recorder, frames, tmp_path):
    """A camera, among all else that an MCAP file can hold."""
    recording = recorder().camera(frames[:2])
    start = recording.items[0][2]
    with (path := tmp_path / "in.mcap").open("wb") as stream:
        writer = Writer(stream)
        writer.start("ros2")
        writer.add_attachment(1, start, "lens.yaml", "text/yaml", b"fx: 130")
        writer.add_metadata("run", {"site": "hall é"})
        writer.add_metadata("rosbag2", {"serialized_metadata": "stale"})
        channels = {}
        for number, (topic, kind, time, data) in enumerate(recording.items):
            if topic not in channels:
                text = recording.types.generate_msgdef(kind, ros_version=2)[0].encode()
                schema = writer.register_schema(kind, "ros2msg", text)
                channels[topic] = writer.register_channel(topic, "cdr", schema, {"mount": "front"})
            writer.add_message(channels[topic], time, data, time - 5, sequence=number + 7)
        for number, (topic, encoding, schema, data) in enumerate(
            [
                ("/depth/as_json", "json", ("sensor_msgs/msg/Image", "jsonschema", b"{}"), b"{}"),
                ("/battery", "protobuf", ("Battery", "protobuf", b"\xff\x00"), ZSTD_MAGIC),
                ("/note", "json", None, b"[]"),
            ]
        ):
            channel = writer.register_channel(topic, encoding, writer.register_schema(*schema) if schema else 0)
            writer.add_message(channel, start + number + 1, data, 0)
        writer.finish()
    return path


def test_all_that_a_file_holds_is_kept(rich, ntrans, tmp_path):
    assert ntrans("bag", rich, tmp_path / "out", "--device", "cpu")[0] == 0
    before, after = everything(rich), everything(tmp_path / "out/out_0.mcap")
    assert after[:2] == before[:2]
    run, rosbag2 = after[2]
    assert run == before[2][0]
    assert "out_0.mcap" in rosbag2.metadata["serialized_metadata"]


def test_only_new_leaves_the_rest_out(rich, process, tmp_path):
    assert len(process(rich, "--only-new").pixels()) == 2
    messages, attachments, metadata = everything(tmp_path / "out/out_0.mcap")
    assert (messages, attachments, [each.name for each in metadata]) == ([], [], ["rosbag2"])


@given(
    st.sampled_from(list(LAYOUTS)),
    st.lists(st.tuples(st.sampled_from(["/a", "/b"]), st.integers(0, 20)), max_size=12),
    st.sets(st.sampled_from(["/a", "/b"]), min_size=1),
    st.tuples(st.integers(0, 10), st.integers(10, 21)),
)
def test_any_layout_and_order_is_read_in_time_order(tmp_path_factory, layout, written, wanted, span):
    with (path := tmp_path_factory.mktemp("mcap") / "in.mcap").open("wb") as stream:
        writer = Writer(stream, chunk_size=80, **LAYOUTS[layout])
        writer.start("ros2")
        channels = {topic: writer.register_channel(topic, "json", 0) for topic in ("/a", "/b")}
        for number, (topic, time) in enumerate(written):
            writer.add_message(channels[topic], time, b"%d" % number, time, number)
        writer.finish()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mcap_file, "_BLOCK", 80)
        file = McapFile(path)
    records = list(file.read([topic for topic in file.topics if topic.name in wanted], *span))
    expected = [
        (time, number) for number, (topic, time) in enumerate(written) if topic in wanted and span[0] <= time < span[1]
    ]
    assert [(record.time, record.sequence) for record in records] == sorted(expected)
    assert sum(topic.count for topic in file.topics) == len(written)
    if times := [time for _, time in written]:
        assert (file.start, file.end) == (min(times), max(times) + 1)
