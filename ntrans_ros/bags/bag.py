"""What every kind of bag looks like to the rest of the package: ROS 2 topics, and messages in time order."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from mcap.records import Attachment, Metadata
from rosbags.interfaces import Qos
from rosbags.typesys.store import Typestore

from ntrans_ros.bags.types import decode
from ntrans_ros.errors import NTransError, UnusableStreamError

CDR = "cdr"
NEVER = 2**63 - 1
"""The start of a file that has no messages."""
Extra = Attachment | Metadata
"""What an MCAP file holds beside its messages."""


class Definition(NamedTuple):
    """A type's definition, and the language that it is in."""

    encoding: str
    data: bytes


def definition_in(types: Typestore, type_name: str) -> Definition:
    """A type's definition as rosbag2 records it."""
    return Definition("ros2msg", types.generate_msgdef(type_name, ros_version=2)[0].encode())


@dataclass(eq=False)
class Topic:
    """A topic with one type and one set of QoS profiles."""

    name: str
    type: str
    definition: Definition | None
    type_hash: str
    qos: list[Qos]
    count: int = 0
    encoding: str = CDR
    """How its messages are serialised. We decode only CDR, and copy the rest."""
    metadata: dict[str, str] = field(default_factory=dict)
    """What an MCAP file says of its channel."""


class Record(NamedTuple):
    """A message as it is stored. `time` is when it was recorded, in nanoseconds."""

    topic: Topic
    time: int
    data: bytes | memoryview
    published: int | None = None
    """When it was sent. Only MCAP keeps this and the sequence number."""
    sequence: int = 0


@dataclass
class Bag:
    """An open bag."""

    path: Path
    topics: list[Topic]
    start: int
    end: int
    """Just after the last message."""
    size: int
    """Bytes in its storage files."""
    storage: str
    """The rosbag2 storage that suits a copy: sqlite3 or mcap."""
    read: Callable[[Collection[Topic], int, int], Iterator[Record]]
    version: int = 0
    custom_data: dict[str, str] = field(default_factory=dict)
    extras: Callable[[], Iterable[Extra]] = tuple

    def records(self, topics: Collection[Topic], start: int = 0, end: int | None = None) -> Iterator[Record]:
        """These topics' messages from `start` until before `end`."""
        end, found, listed = self.end if end is None else end, 0, sum(topic.count for topic in topics)
        with naming_damage(self.path):
            for record in self.read(topics, start, end) if topics else ():
                found += 1
                yield record
            if start <= self.start and end >= self.end and found < listed:
                raise ValueError(f"only {found} of {listed} messages can be read")

    def named(self, name: str | None) -> list[Topic]:
        """The topics of that name that have messages in CDR. There are several if its type changed."""
        return [topic for topic in self.topics if topic.name == name and topic.count and topic.encoding == CDR]

    def messages(self, name: str | None) -> Iterator[tuple[int, Any]]:
        """The times and messages of a topic of a standard type, without the damaged ones."""
        for record in self.records(self.named(name)):
            try:
                yield record.time, decode(record.data, record.topic.type)
            except NTransError:
                continue

    def first(self, name: str | None) -> Any:
        """A topic's first message, or None."""
        return next((message for _, message in self.messages(name)), None)


class StorageFile(Protocol):
    """One of the files of a rosbag2 folder."""

    topics: list[Topic]
    start: int
    end: int

    def read(self, wanted: Collection[Topic], start: int, end: int) -> Iterator[Record]:
        """These topics' messages from `start` until before `end`, in time order."""

    def extras(self) -> Iterable[Extra]:
        """What it holds beside messages."""

    def close(self) -> None:
        """Release the file."""


class StorageWriter(Protocol):
    """Makes one of the files of a rosbag2 folder."""

    def add_topic(self, topic: Topic, qos: str) -> None:
        """`qos` is the topic's profiles as YAML."""

    def write(self, record: Record) -> None:
        """Add a message of a topic that has been added."""

    def finish(self, version: int, metadata: str) -> None:
        """Complete the file, with a copy of the folder's metadata."""

    def close(self) -> None:
        """Release the file, finished or not."""


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    """Turn the many ways in which a reader fails on a broken file into one error."""
    try:
        yield
    except NTransError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:  # the disk's fault, not the file's
            raise
        suffixes = {suffix.lower() for file in (path, *path.glob("*")) for suffix in file.suffixes}
        tool = "mcap recover" if ".mcap" in suffixes else "sqlite3 .recover" if ".db3" in suffixes else "rosbag reindex"
        cause = " ".join(str(error).split()).rstrip(".")[:200] or type(error).__name__
        raise UnusableStreamError(f"{path} is truncated or damaged ({cause}): `{tool}` may repair it") from error
