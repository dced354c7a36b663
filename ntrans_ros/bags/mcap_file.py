"""An MCAP storage file, with the records of the `mcap` library.

Its own readers unpack without a limit, and hold the whole of a file that has no index in memory.
"""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, cast

from mcap.reader import SeekingReader
from mcap.records import Attachment, Channel, Chunk, DataEnd, McapRecord, Message, Schema
from mcap.stream_reader import MAGIC_SIZE, StreamReader, breakup_chunk
from mcap.summary import Summary
from mcap.writer import CompressionType, Writer
from rosbags.rosbag2.metadata import parse_qos

from ntrans_ros.bags.bag import NEVER, Definition, Extra, Record, Topic
from ntrans_ros.bags.unpacking import unpack

_QOS, _TYPE_HASH = "offered_qos_profiles", "topic_type_hash"  # rosbag2's keys in a channel's metadata
_ROSBAG2 = "rosbag2"  # the metadata record that repeats metadata.yaml
_BLOCK = 2**20  # bytes


@dataclass
class _Block:
    """A stretch of the file, with the first and last time and the channels of its messages."""

    offset: int
    length: int = 0
    first: int = NEVER
    last: int = 0
    channels: set[int] = field(default_factory=set)


@dataclass
class _Index:
    schemas: dict[int, Schema] = field(default_factory=dict)
    channels: dict[int, Channel] = field(default_factory=dict)
    counts: Counter[int] = field(default_factory=Counter)
    blocks: list[_Block] = field(default_factory=list)


class McapFile:
    """Reads a file, indexed or not."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as stream:
            index = _from_summary(SeekingReader(stream).get_summary()) or _scan(stream)
        self._blocks = sorted(index.blocks, key=lambda block: block.first)
        self._topics = {number: _topic(channel, index) for number, channel in index.channels.items()}
        self.topics = list(self._topics.values())
        self.start = min((block.first for block in self._blocks), default=NEVER)
        self.end = max((block.last + 1 for block in self._blocks), default=0)

    def read(self, wanted: Collection[Topic], start: int, end: int) -> Iterator[Record]:
        """These topics' messages from `start` until before `end`, in time order."""
        channels = {number for number, topic in self._topics.items() if topic in wanted}
        waiting: list[tuple[int, int, int, Record]] = []  # blocks may overlap in time
        for block in self._blocks:
            if block.last < start or block.first >= end or channels.isdisjoint(block.channels):
                continue
            while waiting and waiting[0][0] < block.first:
                yield heapq.heappop(waiting)[-1]
            for place, message in enumerate(self._messages_in(block)):
                if message.channel_id in channels and start <= message.log_time < end:
                    topic = self._topics[message.channel_id]
                    record = Record(topic, message.log_time, message.data, message.publish_time, message.sequence)
                    heapq.heappush(waiting, (record.time, block.offset, place, record))
        while waiting:
            yield heapq.heappop(waiting)[-1]

    def extras(self) -> Iterator[Extra]:
        """Its attachments and metadata, but for rosbag2's description of this very file."""
        with self._path.open("rb") as stream:
            reader = SeekingReader(stream)
            yield from reader.iter_attachments()
            yield from (metadata for metadata in reader.iter_metadata() if metadata.name != _ROSBAG2)

    def close(self) -> None:
        """Each read opens the file for itself, so nothing is held."""

    def _messages_in(self, block: _Block) -> list[Message]:
        messages = []
        with self._path.open("rb") as stream:
            stream.seek(block.offset)
            for record in _records(stream):
                messages += [inner for inner in _contents(record) if isinstance(inner, Message)]
                if stream.tell() >= block.offset + block.length:
                    break
        return messages


def _records(stream: IO[bytes]) -> Iterator[McapRecord]:
    return StreamReader(stream, skip_magic=True, emit_chunks=True).records


def _contents(record: McapRecord) -> list[McapRecord]:
    """The records in a chunk, or else the record itself."""
    if not isinstance(record, Chunk):
        return [record]
    data = unpack(record.compression, record.data) if record.compression else record.data
    return breakup_chunk(replace(record, compression="", data=data), validate_crc=True)


def _from_summary(summary: Summary | None) -> _Index | None:
    """The file's own index, unless a part that we need was left out of it."""
    if not (summary and summary.statistics and summary.chunk_indexes):
        return None
    counts = Counter(summary.statistics.channel_message_counts)
    schemas = {channel.schema_id for channel in summary.channels.values()} - {0}
    if not counts or counts.keys() - summary.channels.keys() or schemas - summary.schemas.keys():
        return None
    blocks = [
        _Block(
            chunk.chunk_start_offset,
            chunk.chunk_length,
            chunk.message_start_time,
            chunk.message_end_time,
            set(chunk.message_index_offsets or summary.channels),
        )
        for chunk in summary.chunk_indexes
        if chunk.message_end_time >= summary.statistics.message_start_time  # a chunk with no message has time 0
    ]
    return _Index(summary.schemas, summary.channels, counts, blocks)


def _scan(stream: IO[bytes]) -> _Index:
    index, blocks = _Index(), [_Block(stream.seek(MAGIC_SIZE))]
    for record in _records(stream):
        if isinstance(record, DataEnd):
            break
        block = blocks[-1]
        for inner in _contents(record):
            if isinstance(inner, Schema):
                index.schemas[inner.id] = inner
            elif isinstance(inner, Channel):
                index.channels[inner.id] = inner
            elif isinstance(inner, Message):
                index.counts[inner.channel_id] += 1
                block.channels.add(inner.channel_id)
                block.first, block.last = min(block.first, inner.log_time), max(block.last, inner.log_time)
        block.length = stream.tell() - block.offset
        if block.length >= _BLOCK:
            blocks.append(_Block(stream.tell()))
    if index.counts.keys() - index.channels.keys():
        raise ValueError("some messages belong to no channel")
    index.blocks = [block for block in blocks if block.channels]
    return index


def _topic(channel: Channel, index: _Index) -> Topic:
    schema = index.schemas[channel.schema_id] if channel.schema_id else None
    return Topic(
        channel.topic,
        schema.name if schema else "",
        # rosbag2 records a definition that it did not find as an empty or "unknown" one.
        Definition(schema.encoding, schema.data) if schema and schema.encoding not in ("", "unknown") else None,
        channel.metadata.get(_TYPE_HASH, ""),
        parse_qos(channel.metadata.get(_QOS, "")),
        index.counts[channel.id],
        channel.message_encoding,
        channel.metadata,
    )


class McapWriter:
    """Writes an indexed file. Compression is by chunk, because rosbag2 refuses it by message here."""

    def __init__(self, path: Path, extras: Iterable[Extra], *, compress: bool) -> None:
        self._stream, self._extras = path.open("xb"), extras
        compression = CompressionType.ZSTD if compress else CompressionType.NONE
        self._writer = Writer(self._stream, compression=compression, enable_crcs=False)  # as rosbag2, for speed
        self._writer.start("ros2")
        self._schemas: dict[tuple[str, Definition], int] = {("", Definition("", b"")): 0}
        self._channels: dict[Topic, int] = {}

    def add_topic(self, topic: Topic, qos: str) -> None:
        """`qos` is the topic's profiles as YAML."""
        definition = topic.definition or Definition("", b"")  # a channel takes its type's name from a schema
        if (topic.type, definition) not in self._schemas:
            self._schemas[topic.type, definition] = self._writer.register_schema(topic.type, *definition)
        schema = self._schemas[topic.type, definition]
        metadata = topic.metadata | {_QOS: qos, _TYPE_HASH: topic.type_hash}
        self._channels[topic] = self._writer.register_channel(topic.name, topic.encoding, schema, metadata)

    def write(self, record: Record) -> None:
        """Add a message of a topic that has been added."""
        published = record.time if record.published is None else record.published
        data = cast(bytes, record.data)  # the library takes any buffer
        self._writer.add_message(self._channels[record.topic], record.time, data, published, record.sequence)

    def finish(self, version: int, metadata: str) -> None:
        """Complete the file, with the extras and a copy of the folder's metadata."""
        for extra in self._extras:
            if isinstance(extra, Attachment):
                self._writer.add_attachment(extra.create_time, extra.log_time, extra.name, extra.media_type, extra.data)
            else:
                self._writer.add_metadata(extra.name, extra.metadata)
        self._writer.add_metadata(_ROSBAG2, {"serialized_metadata": metadata})
        self._writer.finish()  # type: ignore[no-untyped-call]

    def close(self) -> None:
        """Release the file, finished or not."""
        self._stream.close()
