"""Reading a ROS 1 bag as if it were a ROS 2 one."""

import io
from collections.abc import Collection, Iterator
from contextlib import ExitStack, redirect_stdout
from functools import partial
from pathlib import Path

from rosbags.convert.converter import LATCH, STATIC_MSGTYPE_RENAMES, generate_message_converter
from rosbags.interfaces import ConnectionExtRosbag1
from rosbags.rosbag1.reader import Reader, decompressors
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ntrans_ros.bags.bag import Bag, Record, Topic, definition_in
from ntrans_ros.bags.types import STANDARD
from ntrans_ros.bags.unpacking import unpack


def open_rosbag1(path: Path, closing: ExitStack) -> Bag:
    """Standard types take their ROS 2 layout, so that they can be played. Custom ones keep their own."""
    reader = closing.enter_context(Reader(path))
    _limit_chunks(reader)
    old, new = get_typestore(Stores.EMPTY), get_typestore(Stores.EMPTY)
    for name, text in {connection.msgtype: connection.msgdef.data for connection in reader.connections}.items():
        old.register(get_types_from_msg(text, name))
    new.register({**old.fielddefs, **STANDARD.fielddefs})

    converters, topic_of = {}, {}
    topics: dict[tuple[str, str], Topic] = {}
    for connection in reader.connections:  # one for each publisher
        kind = STATIC_MSGTYPE_RENAMES.get(connection.msgtype, connection.msgtype)
        with redirect_stdout(io.StringIO()):  # it announces each type whose layout changes
            converters[connection.id] = generate_message_converter(
                old, new, connection.msgtype, kind, {}, src_is2=False, dst_is2=True
            )
        topic = Topic(connection.topic, kind, definition_in(new, kind), new.hash_rihs01(kind), [])
        topic = topic_of[connection.id] = topics.setdefault((topic.name, kind), topic)
        topic.count += connection.msgcount
        assert isinstance(connection.ext, ConnectionExtRosbag1)
        if connection.ext.latching:
            topic.qos = LATCH

    def read(wanted: Collection[Topic], start: int, end: int) -> Iterator[Record]:
        connections = [connection for connection in reader.connections if topic_of[connection.id] in wanted]
        for connection, time, data in reader.messages(connections, start, end):
            yield Record(topic_of[connection.id], time, converters[connection.id](data))

    return Bag(path, list(topics.values()), reader.start_time, reader.end_time, path.stat().st_size, "mcap", read)


def _limit_chunks(reader: Reader) -> None:
    """Make this reader unpack within our limit. The library has no option for one."""
    limited = {decompressors[codec]: partial(unpack, codec) for codec in ("bz2", "lz4")}
    for place, chunk in reader.chunks.items():
        reader.chunks[place] = chunk._replace(decompressor=limited.get(chunk.decompressor, chunk.decompressor))
