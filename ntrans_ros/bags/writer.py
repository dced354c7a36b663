"""Writing a rosbag2 folder."""

import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from rosbags.interfaces import (
    Connection,
    ConnectionExtRosbag2,
    MessageDefinition,
    MessageDefinitionFormat,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.rosbag2.metadata import dump_qos_v8, dump_qos_v9
from rosbags.rosbag2.storage_mcap import McapWriter, Schema, write_schema
from ruamel.yaml import YAML

from ntrans_ros.bags.bag import Record, Topic
from ntrans_ros.bags.types import STANDARD
from ntrans_ros.errors import NTransError

_UNSET = QosTime(0, 0)
_AS_THE_NODE = Qos(
    QosHistory.KEEP_LAST,
    5,
    QosReliability.RELIABLE,
    QosDurability.VOLATILE,
    _UNSET,
    _UNSET,
    QosLiveliness.AUTOMATIC,
    _UNSET,
    avoid_ros_namespace_conventions=False,
)


def new_topic(name: str, type_name: str) -> Topic:
    """A topic of a standard type."""
    definition = MessageDefinition(MessageDefinitionFormat.MSG, STANDARD.generate_msgdef(type_name, ros_version=2)[0])
    return Topic(name, type_name, definition, STANDARD.hash_rihs01(type_name), [_AS_THE_NODE])


@contextmanager
def write_bag(
    folder: Path,
    topics: Iterable[Topic],
    *,
    storage: str,
    version: int = 8,
    compress: bool = False,
    custom_data: Mapping[str, str] | None = None,
) -> Iterator[Callable[[Record], None]]:
    """Make a bag that a reader of metadata `version` can read. metadata.yaml is written last."""
    # The library puts the path into an SQLite URI without quoting it.
    name = re.sub(r"[?#%]", "_", folder.name)
    with TemporaryDirectory() as links:
        Path(links, "link").symlink_to(folder.parent.resolve())
        # Humble cannot parse version 9, and every later distribution reads version 8.
        writer = Writer(
            Path(links, "link", name),
            version=9 if version >= 9 else 8,
            storage_plugin=StoragePlugin[storage.upper()],
        )
        if compress:  # rosbag2 refuses an MCAP file whose messages are compressed one by one
            mode = CompressionMode.STORAGE if storage == "mcap" else CompressionMode.MESSAGE
            writer.set_compression(mode, CompressionFormat.ZSTD)
        writer.custom_data.update(custom_data or {})
        try:
            with writer:
                connections = {topic: _connect(writer, topic) for topic in topics}
                yield lambda record: writer.write(connections[record.topic], record.time, record.data)
        except sqlite3.Error as error:
            raise NTransError(f"cannot write the new bag: {error}") from error
    folder.with_name(name).rename(folder)


def _connect(writer: Writer, topic: Topic) -> Connection:
    """`Writer.add_connection` demands a definition and a hash, which a custom type from Humble lacks."""
    assert writer.storage
    profiles = ConnectionExtRosbag2("cdr", topic.qos)
    number = len(writer.connections) + 1
    connection = Connection(number, topic.name, topic.type, topic.definition, topic.type_hash, 0, profiles, writer)
    if topic.type not in writer.added_types:
        writer.added_types.add(topic.type)
        if topic.definition.format != MessageDefinitionFormat.NONE:
            writer.storage.add_msgtype(connection)
        elif isinstance(writer.storage, McapWriter):  # a channel takes its type's name from a schema
            writer.storage.schemas.append(Schema(len(writer.storage.schemas) + 1, topic.type, "", ""))
            write_schema(writer.storage.chunk.bio, writer.storage.schemas[-1])
    writer.storage.add_connection(connection, _qos_text(topic.qos, writer.version))
    writer.connections.append(connection)
    writer.counts[number] = 0
    return connection


def _qos_text(qos: list[Qos], version: int) -> str:
    if version < 9:
        return dump_qos_v8(qos)
    text = StringIO()
    YAML(typ="safe").dump(dump_qos_v9(qos), text)
    return text.getvalue().strip()
