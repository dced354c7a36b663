"""A sqlite3 storage file. The reader in `rosbags` refuses a whole file for one type that has no definition."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from rosbags.rosbag2.metadata import parse_qos
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Writer

from ntrans_ros.bags.bag import NEVER, Definition, Extra, Record, Topic
from ntrans_ros.bags.unpacking import pack_zstd
from ntrans_ros.errors import NTransError


class SqliteFile:
    """Reads a file of any distribution's schema, and writes nothing beside it."""

    def __init__(self, path: Path) -> None:
        journal = path.with_name(f"{path.name}-wal")
        if journal.exists() and journal.stat().st_size:
            raise NTransError(
                f"some messages are still in {journal}: `sqlite3 FILE.db3 'pragma wal_checkpoint'` moves them"
            )
        uri = f"{path.resolve().as_uri()}?mode=ro&immutable=1"
        self._database = sqlite3.connect(uri, uri=True, check_same_thread=False)
        self._database.row_factory = sqlite3.Row
        self._topics = self._read_topics()
        self.topics = list(self._topics.values())
        first, last = self._database.execute("SELECT min(timestamp), max(timestamp) FROM messages").fetchone()
        self.start: int = NEVER if first is None else first
        self.end: int = 0 if last is None else last + 1

    def read(self, wanted: Collection[Topic], start: int, end: int) -> Iterator[Record]:
        """These topics' messages from `start` until before `end`, in time order."""
        numbers = [number for number, topic in self._topics.items() if topic in wanted]
        query = (
            "SELECT topic_id, timestamp, data FROM messages WHERE timestamp >= ? AND timestamp < ?"
            f" AND topic_id IN ({','.join('?' * len(numbers))}) ORDER BY timestamp, id"
        )
        for number, time, data in self._database.execute(query, [start, end, *numbers]):
            yield Record(self._topics[number], time, data)

    def extras(self) -> Iterable[Extra]:
        """It holds nothing beside messages."""
        return ()

    def close(self) -> None:
        """Release the file."""
        self._database.close()

    def _read_topics(self) -> dict[int, Topic]:
        counts = dict(self._database.execute("SELECT topic_id, count(*) FROM messages GROUP BY topic_id"))
        definitions = self._read_definitions()
        return {
            row["id"]: Topic(
                row["name"],
                row["type"],
                definitions.get(row["type"]),
                row.get("type_description_hash", ""),
                parse_qos(row.get("offered_qos_profiles", "")),
                counts.get(row["id"], 0),
                row["serialization_format"],
            )
            for row in map(dict, self._database.execute("SELECT * FROM topics ORDER BY id"))
        }

    def _read_definitions(self) -> dict[str, Definition]:
        if not self._database.execute("PRAGMA table_info(message_definitions)").fetchall():  # before Iron
            return {}
        # rosbag2 records a definition that it did not find as an empty or "unknown" one.
        rows = self._database.execute(
            "SELECT topic_type, encoding, encoded_message_definition FROM message_definitions"
            " WHERE encoding NOT IN ('', 'unknown')"
        )
        return {name: Definition(encoding, text.encode()) for name, encoding, text in rows}


class SqliteWriter:
    """Writes a file in one transaction. Compression is by message."""

    def __init__(self, path: Path, *, compress: bool) -> None:
        self._database, self._compress = sqlite3.connect(path), compress
        self._database.executescript(Sqlite3Writer.SQLITE_SCHEMA)
        self._numbers: dict[Topic, int] = {}

    def add_topic(self, topic: Topic, qos: str) -> None:
        """`qos` is the topic's profiles as YAML."""
        if topic.definition and all(other.type != topic.type for other in self._numbers):
            encoding, data = topic.definition
            self._insert("message_definitions", None, topic.type, encoding, data.decode(), topic.type_hash)
        self._numbers[topic] = len(self._numbers) + 1
        self._insert("topics", self._numbers[topic], topic.name, topic.type, topic.encoding, qos, topic.type_hash)

    def write(self, record: Record) -> None:
        """Add a message of a topic that has been added."""
        data = pack_zstd(record.data) if self._compress else record.data
        self._insert("messages", None, self._numbers[record.topic], record.time, data)

    def finish(self, version: int, metadata: str) -> None:
        """Complete the file, with a copy of the folder's metadata."""
        self._insert("metadata", None, version, metadata)
        self._database.commit()

    def close(self) -> None:
        """Release the file, finished or not."""
        self._database.close()

    def _insert(self, table: str, *row: object) -> None:
        self._database.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)
