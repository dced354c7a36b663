"""Reading a ROS 2 bag: a folder, or a bare storage file.

Each storage file is opened by itself. The library's folder reader passes over a topic whose QoS differs between
metadata.yaml and the file, does not merge splits by time, and unpacks without a limit.
"""

import heapq
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path, PurePath
from typing import Any

from rosbags.interfaces import Connection, ConnectionExtRosbag2, MessageDefinition, MessageDefinitionFormat
from rosbags.rosbag2 import Reader
from rosbags.rosbag2.metadata import parse_qos
from rosbags.typesys import Stores, get_typestore
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from ntrans_ros.bags.bag import Bag, Record, Topic
from ntrans_ros.bags.unpacking import ZSTD_MAGIC, unpack_file, unpack_zstd
from ntrans_ros.errors import NTransError

STORAGES = {".db3": "sqlite3", ".mcap": "mcap"}
METADATA = "metadata.yaml"


def storage_suffix(path: Path) -> str:
    """A storage file's suffix, whether or not it is compressed."""
    return PurePath(path.name.lower().removesuffix(".zstd")).suffix


def read_metadata(folder: Path) -> dict[str, Any]:
    """What a bag's folder says of it."""
    file = folder / METADATA
    if not file.exists():
        raise NTransError(f"{folder} has no {METADATA}: if its recording was cut off, `ros2 bag reindex` makes one")
    try:
        metadata: dict[str, Any] = YAML(typ="safe").load(file)["rosbag2_bagfile_information"]
        if not metadata["relative_file_paths"]:
            raise ValueError("it lists no files")
    except (YAMLError, LookupError, TypeError, ValueError) as error:
        raise NTransError(f"{file} is damaged: remove it, and `ros2 bag reindex` makes a new one") from error
    return metadata


def open_rosbag2(path: Path, closing: ExitStack, *, links: Path, scratch: Path) -> Bag:
    """`links` is a folder with a plain name. Files that were compressed whole are unpacked into `scratch`."""
    metadata = read_metadata(path) if path.is_dir() else {}
    files = [path / PurePath(name).name for name in metadata.get("relative_file_paths", [])] or [path]
    readers = [
        closing.enter_context(Reader(_ready(file, links / f"{place}{storage_suffix(file)}", scratch)))
        for place, file in enumerate(files)
    ]
    entries = [entry["topic_metadata"] for entry in metadata.get("topics_with_message_count", [])]
    declared = {(entry["name"], entry["type"]): entry for entry in entries}
    topics: dict[tuple[str, str], Topic] = {}
    for connection in (connection for reader in readers for connection in reader.connections):
        key = connection.topic, connection.msgtype
        if key not in topics:
            topics[key] = _topic(connection, declared.get(key, {}))
        topics[key].count += connection.msgcount
    held, promised = sum(topic.count for topic in topics.values()), metadata.get("message_count", 0)
    if held < promised:
        raise ValueError(f"it holds {held} of the {promised} messages that {METADATA} lists")

    def read_file(reader: Reader, wanted: Collection[Topic], start: int, end: int) -> Iterator[tuple[int, Any]]:
        yield reader.start_time, None  # so that merging reads nothing of a file before its turn
        connections = [each for each in reader.connections if topics[each.topic, each.msgtype] in wanted]
        for connection, time, data in reader.messages(connections, start, end) if connections else ():
            plain = unpack_zstd(data) if data.startswith(ZSTD_MAGIC) else data  # CDR never starts so
            yield time, Record(topics[connection.topic, connection.msgtype], time, plain)

    def read(wanted: Collection[Topic], start: int, end: int) -> Iterator[Record]:
        merged = heapq.merge(*(read_file(reader, wanted, start, end) for reader in readers), key=lambda item: item[0])
        return (record for _, record in merged if record)

    return Bag(
        path,
        list(topics.values()),
        start=min(reader.start_time for reader in readers),
        end=max(reader.end_time for reader in readers),
        size=sum(reader.path.stat().st_size for reader in readers),
        storage=STORAGES[storage_suffix(files[0])],
        read=read,
        version=int(metadata.get("version", 0)),
        custom_data={str(name): str(value) for name, value in (metadata.get("custom_data") or {}).items()},
    )


def _ready(file: Path, link: Path, scratch: Path) -> Path:
    """The file, unpacked and under a plain name: the library puts paths into SQLite URIs without quoting them."""
    if not file.is_file():
        raise NTransError(f"{file} is missing, though {METADATA} lists it")
    if link.suffix not in STORAGES:
        raise NTransError(f"{file} is neither sqlite3 (.db3) nor MCAP (.mcap)")
    journal = file.with_name(f"{file.name}-wal")
    if journal.exists() and journal.stat().st_size:
        raise NTransError(
            f"some messages are still in {journal}: `sqlite3 FILE.db3 'pragma wal_checkpoint'` moves them"
        )
    if file.suffix.lower() == ".zstd":
        unpack_file(file, scratch / link.name)
        file = scratch / link.name
    link.symlink_to(file.resolve())
    return link


def _topic(connection: Connection, declared: dict[str, Any]) -> Topic:
    """As in rosbag2's own player, metadata.yaml overrules the storage file."""
    assert isinstance(connection.ext, ConnectionExtRosbag2)
    if (encoding := connection.ext.serialization_format) != "cdr":
        raise NTransError(f"{connection.topic} is serialised as {encoding!r}, and only CDR is supported")
    qos = parse_qos(declared.get("offered_qos_profiles", [])) or connection.ext.offered_qos_profiles
    definition = connection.msgdef
    # Humble is the last distribution that stores no definitions.
    if not definition.data and connection.msgtype in (humble := get_typestore(Stores.ROS2_HUMBLE)).fielddefs:
        text = humble.generate_msgdef(connection.msgtype, ros_version=2)[0]
        definition = MessageDefinition(MessageDefinitionFormat.MSG, text)
    type_hash = declared.get("type_description_hash") or connection.digest
    return Topic(connection.topic, connection.msgtype, definition, type_hash, qos)
