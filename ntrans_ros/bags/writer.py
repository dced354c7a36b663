"""Writing a rosbag2 folder."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from io import StringIO
from pathlib import Path
from typing import Any

from rosbags.interfaces import Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2.metadata import dump_qos_v8, dump_qos_v9
from ruamel.yaml import YAML

from ntrans_ros.bags.bag import NEVER, Extra, Record, StorageWriter, Topic, definition_in
from ntrans_ros.bags.mcap_file import McapWriter
from ntrans_ros.bags.rosbag2 import METADATA
from ntrans_ros.bags.sqlite_file import SqliteWriter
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
    return Topic(name, type_name, definition_in(STANDARD, type_name), STANDARD.hash_rihs01(type_name), [_AS_THE_NODE])


@contextmanager
def write_bag(
    folder: Path,
    topics: Iterable[Topic],
    *,
    storage: str,
    version: int = 8,
    compress: bool = False,
    custom_data: Mapping[str, str] | None = None,
    extras: Iterable[Extra] = (),
) -> Iterator[Callable[[Record], None]]:
    """Make a bag that a reader of metadata `version` can read. metadata.yaml is written last."""
    version = 9 if version >= 9 else 8  # Humble cannot parse version 9, and every later distribution reads version 8
    # `ros2 bag reindex` finds only files that are numbered.
    file = folder / f"{folder.name}_0.{'mcap' if storage == 'mcap' else 'db3'}"
    counts = Counter(dict.fromkeys(topics, 0))
    first, last = NEVER, 0

    def write(record: Record) -> None:
        nonlocal first, last
        writer.write(record)
        counts[record.topic] += 1
        first, last = min(first, record.time), max(last, record.time)

    folder.mkdir(parents=True)
    try:
        writer: StorageWriter = (
            McapWriter(file, extras, compress=compress) if storage == "mcap" else SqliteWriter(file, compress=compress)
        )
        with closing(writer):
            for topic in counts:
                writer.add_topic(topic, _yaml(dump_qos_v9(topic.qos)) if version == 9 else dump_qos_v8(topic.qos))
            yield write
            span = {
                "starting_time": {"nanoseconds_since_epoch": first},
                "duration": {"nanoseconds": max(0, last - first)},
                "message_count": counts.total(),
            }
            by_message = compress and storage != "mcap"  # MCAP's compression is its own affair
            metadata = span | {
                "version": version,
                "storage_identifier": storage,
                "relative_file_paths": [file.name],
                "files": [span | {"path": file.name}],
                "topics_with_message_count": [_entry(topic, count, version) for topic, count in counts.items()],
                "compression_format": "zstd" if by_message else "",
                "compression_mode": "message" if by_message else "",
                "custom_data": dict(custom_data) if custom_data else None,
                "ros_distro": "rosbags",
            }
            writer.finish(version, _yaml(metadata))
    except sqlite3.Error as error:
        raise NTransError(f"cannot write the new bag: {error}") from error
    (folder / METADATA).write_text(_yaml({"rosbag2_bagfile_information": metadata}) + "\n", encoding="utf-8")


def _entry(topic: Topic, count: int, version: int) -> dict[str, Any]:
    described = {
        "name": topic.name,
        "type": topic.type,
        "serialization_format": topic.encoding,
        "offered_qos_profiles": dump_qos_v9(topic.qos) if version == 9 else dump_qos_v8(topic.qos),
        "type_description_hash": topic.type_hash,
    }
    return {"topic_metadata": described, "message_count": count}


def _yaml(value: object) -> str:
    text, yaml = StringIO(), YAML(typ="safe")
    yaml.default_flow_style = False
    yaml.representer.ignore_aliases = lambda _: True  # write a repeated value out again
    yaml.dump(value, text)
    return text.getvalue().strip()
