"""Opening a bag of any kind."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ntrans_ros.bags.bag import Bag, naming_damage
from ntrans_ros.bags.rosbag1 import open_rosbag1
from ntrans_ros.bags.rosbag2 import METADATA, STORAGES, open_rosbag2, storage_suffix
from ntrans_ros.errors import NTransError


def locate(path: Path) -> Path:
    """The bag that a user means by a path."""
    if not path.exists():
        raise NTransError(f"{path} does not exist")
    if path.name == METADATA:
        return path.resolve().parent
    if not (path.is_dir() or storage_suffix(path) in STORAGES or path.suffix.lower() == ".bag"):
        raise NTransError(f"{path} is not a bag: give a rosbag2 folder, or a .mcap, .db3 or ROS 1 .bag file")
    return path


@contextmanager
def open_bag(path: Path, scratch: Path | None = None) -> Iterator[Bag]:
    """Only reads the bag. One that was compressed by file is unpacked below `scratch`, which needs the room."""
    with ExitStack() as closing:
        unpacked = Path(closing.enter_context(TemporaryDirectory(dir=scratch)))
        with naming_damage(path):
            if path.is_file() and path.suffix.lower() == ".bag":
                bag = open_rosbag1(path, closing)
            else:
                bag = open_rosbag2(path, closing, scratch=unpacked)
        yield bag
