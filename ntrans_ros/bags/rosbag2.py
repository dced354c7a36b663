"""Reading a ROS 2 bag: a folder, or a bare storage file.

Each storage file is opened by itself. The reader in `rosbags` passes over a topic whose QoS differs between
metadata.yaml and the file, does not merge splits by time, and unpacks without a limit.
"""

import heapq
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePath
from typing import Any

from rosbags.rosbag2.metadata import parse_qos
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from ntrans_ros.bags.bag import CDR, Bag, Extra, Record, StorageFile, Topic, definition_in, naming_damage
from ntrans_ros.bags.mcap_file import McapFile
from ntrans_ros.bags.sqlite_file import SqliteFile
from ntrans_ros.bags.unpacking import ZSTD_MAGIC, unpack, unpack_file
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


def open_rosbag2(path: Path, closing: ExitStack, *, scratch: Path) -> Bag:
    """Files that were compressed whole are unpacked into `scratch`."""
    metadata = read_metadata(path) if path.is_dir() else {}
    listed = [path / PurePath(name).name for name in metadata.get("relative_file_paths", [])] or [path]
    paths = [_ready(file, scratch / f"{place}{storage_suffix(file)}") for place, file in enumerate(listed)]
    files: list[StorageFile] = []
    for each in paths:
        files.append(McapFile(each) if storage_suffix(each) == ".mcap" else SqliteFile(each))
        closing.callback(files[-1].close)
    merged = _merge_topics(files, metadata)
    held, promised = sum(topic.count for file in files for topic in file.topics), metadata.get("message_count", 0)
    if held < promised:
        raise ValueError(f"it holds {held} of the {promised} messages that {METADATA} lists")
    all_are_packed = str(metadata.get("compression_mode")).lower() == "message"

    def read_file(file: StorageFile, wanted: Collection[Topic], start: int, end: int) -> Iterator[tuple[int, Any]]:
        yield file.start, None  # so that merging reads nothing of a file before its turn
        for record in file.read({topic for topic in file.topics if merged[topic] in wanted}, start, end):
            data = bytes(record.data)
            # A bare file does not say whether its messages are compressed, but CDR never starts so.
            if data.startswith(ZSTD_MAGIC) and (all_are_packed or record.topic.encoding == CDR):
                data = unpack("zstd", data)
            yield record.time, record._replace(topic=merged[record.topic], data=data)

    def read(wanted: Collection[Topic], start: int, end: int) -> Iterator[Record]:
        in_order = heapq.merge(*(read_file(file, wanted, start, end) for file in files), key=lambda item: item[0])
        return (record for _, record in in_order if record)

    def extras() -> Iterator[Extra]:
        with naming_damage(path):
            for file in files:
                yield from file.extras()

    return Bag(
        path,
        list(dict.fromkeys(merged.values())),
        start=min(file.start for file in files),
        end=max(file.end for file in files),
        size=sum(each.stat().st_size for each in paths),
        storage=STORAGES[storage_suffix(paths[0])],
        read=read,
        version=int(metadata.get("version", 0)),
        custom_data={str(name): str(value) for name, value in (metadata.get("custom_data") or {}).items()},
        extras=extras,
    )


def _ready(file: Path, unpacked: Path) -> Path:
    """The file, or else `unpacked` if it was compressed whole."""
    if not file.is_file():
        raise NTransError(f"{file} is missing, though {METADATA} lists it")
    if storage_suffix(file) not in STORAGES:
        raise NTransError(f"{file} is neither sqlite3 (.db3) nor MCAP (.mcap)")
    if file.suffix.lower() != ".zstd":
        return file
    unpack_file(file, unpacked)
    return unpacked


def _merge_topics(files: list[StorageFile], metadata: dict[str, Any]) -> dict[Topic, Topic]:
    """The bag's topic for each topic of a file."""
    entries = [entry["topic_metadata"] for entry in metadata.get("topics_with_message_count", [])]
    declared = {(entry["name"], entry["type"]): entry for entry in entries}
    by_kind: dict[tuple[str, str, str], Topic] = {}
    merged = {}
    for topic in (topic for file in files for topic in file.topics):
        kind = topic.name, topic.type, topic.encoding
        if kind not in by_kind:
            by_kind[kind] = _as_declared(topic, declared.get(kind[:2], {}))
        merged[topic] = by_kind[kind]
        merged[topic].count += topic.count
    return merged


@cache
def _humble_types() -> Typestore:
    return get_typestore(Stores.ROS2_HUMBLE)


def _as_declared(topic: Topic, declared: dict[str, Any]) -> Topic:
    """As in rosbag2's own player, metadata.yaml overrules the storage file."""
    definition = topic.definition
    # Humble is the last distribution that stores no definitions.
    if not definition and topic.encoding == CDR and topic.type in _humble_types().fielddefs:
        definition = definition_in(_humble_types(), topic.type)
    return replace(
        topic,
        definition=definition,
        type_hash=declared.get("type_description_hash") or topic.type_hash,
        qos=parse_qos(declared.get("offered_qos_profiles", [])) or topic.qos,
        count=0,
    )
