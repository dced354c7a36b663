"""Timing `ntrans bag` on a bag made for the purpose."""

from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from ntrans_ros.arrays import Array
from ntrans_ros.bags.bag import Record
from ntrans_ros.bags.job import Job
from ntrans_ros.bags.process import process_bag
from ntrans_ros.bags.types import BagMessages, encode
from ntrans_ros.bags.writer import new_topic, write_bag
from ntrans_ros.messages.images import image_fields
from ntrans_ros.messages.protocols import IMAGE
from ntrans_ros.stream.settings import Settings

_PERIOD = 33_333_333  # nanoseconds


def record_frames(folder: Path, frames: Sequence[tuple[Array, Array]], count: int, storage: str) -> None:
    """A bag of `count` raw pairs at 30 Hz, going round the frames."""
    topics = [new_topic(f"/{name}/image", IMAGE) for name in ("rgb", "depth")]
    with write_bag(folder, topics, storage=storage) as write:
        for number, frame in enumerate(islice(cycle(frames), count)):
            for topic, pixels in zip(topics, frame, strict=True):
                image = BagMessages().new(IMAGE, **image_fields(pixels))
                image.header.stamp.sec, image.header.stamp.nanosec = divmod(number * _PERIOD, 10**9)
                write(Record(topic, number * _PERIOD, encode(image)))


def seconds_per_pair(frames: Sequence[tuple[Array, Array]], count: int, settings: Settings, storage: str) -> float:
    """Reading, completing and writing. A bag of one pair measures the start-up, which is taken off."""

    def seconds(pairs: int) -> float:
        with TemporaryDirectory() as folder:
            record_frames(Path(folder, "in"), frames, pairs, storage)
            return process_bag(Job(Path(folder, "in"), Path(folder, "out"), settings)).seconds

    return max(0.0, seconds(count + 1) - seconds(1)) / count
