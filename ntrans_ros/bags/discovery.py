"""Finding a bag's colour, depth or lidar, and camera_info topics."""

import re
import shlex
from collections.abc import Callable, Sequence
from itertools import islice, product
from typing import NamedTuple, TypeVar

from ntrans_ros.bags.bag import Bag
from ntrans_ros.bags.realsense import sdk_camera_info
from ntrans_ros.bags.types import sensor_type
from ntrans_ros.errors import NTransError, UnusableStreamError
from ntrans_ros.messages.images import DEPTH_ENCODINGS
from ntrans_ros.messages.topics import base_topic, camera_info_beside
from ntrans_ros.messages.transports import encoding_of

Item = TypeVar("Item")

_IMAGES = ("Image", "CompressedImage")
_TYPES = {"rgb_info": ("CameraInfo",), "depth_info": ("CameraInfo",), "points": ("PointCloud2",)}
_LIVOX_TYPE = re.compile(r"livox\w*/msg/CustomMsg")
_NOT_DEPTH = re.compile(r"(?<![a-z])(ir|infra|infrared|confidence|disparity|amplitude|thermal)(?![a-z])", re.IGNORECASE)
_COLOUR_OF_DEPTH = re.compile("/depth/|_to_depth|colori[sz]ed|colormap", re.IGNORECASE)
_ALIGNED = re.compile("aligned|registered|depth_to_rgb|depth_to_color", re.IGNORECASE)
_SAMPLED_MESSAGES = 30


class Inputs(NamedTuple):
    """Topic names. Each is named as its option is, and None is "find it" or "there is none"."""

    rgb: str | None = None
    depth: str | None = None
    rgb_info: str | None = None
    depth_info: str | None = None
    mask: str | None = None
    points: str | None = None
    """Once found, a lidar's topic is `depth` as well."""


class _Camera(NamedTuple):
    topic: str
    frame: str
    encoding: str
    is_depth: bool
    preference: tuple[bool, int, bool]
    """Among the transports of one image: not JPEG depth, then the most complete, then the exact one."""


def find_inputs(bag: Bag, given: Inputs) -> Inputs:
    """Fill in the topics that were not given, or list the choices."""
    if given.points and (given.depth or given.depth_info):
        raise NTransError("--points takes the place of --depth and --depth-info: give only one kind")
    for role, name in given._asdict().items():
        names = _names(bag, _TYPES.get(role, _IMAGES))
        if name is not None and name not in names:
            option = f"--{role.replace('_', '-')} {name}"
            raise NTransError(f"{option}: {bag.path} has no such messages; it has {', '.join(names) or 'none'}")
    cameras = [camera for name in _names(bag, _IMAGES) if name != given.mask and (camera := _describe(bag, name))]
    depths = _choices([camera for camera in cameras if camera.topic != given.rgb], given.depth, is_depth=True)
    colours = _choices([camera for camera in cameras if camera.topic != given.depth], given.rgb, is_depth=False)
    clouds = [given.points] if given.points else [] if depths or given.depth else _clouds(bag)
    if not ((depths or clouds) and colours):
        seen = ", ".join(f"{camera.topic} ({camera.encoding})" for camera in cameras) or "none"
        lack = "colour images" if depths or clouds else "depth images and no PointCloud2"
        raise NTransError(f"{bag.path} has no {lack}; its image topics are: {seen}")
    colours = _preferring(colours, lambda camera: not _COLOUR_OF_DEPTH.search(camera.topic))
    colours = _preferring(colours, lambda camera: not camera.encoding.startswith(("mono", "8UC1")))
    if clouds:
        return _with_lidar(bag, given, colours, clouds)
    pairs = _preferring(list(product(colours, depths)), lambda pair: pair[0].frame == pair[1].frame)
    pairs = _preferring(pairs, lambda pair: pair[0].topic.split("/")[:2] == pair[1].topic.split("/")[:2])
    pairs = _preferring(pairs, lambda pair: _aligned_depths(depths, pair[1]) in ([], [pair[1]]))
    if len(pairs) > 1:
        raise _several(bag, "cameras", [["--rgb", colour.topic, "--depth", depth.topic] for colour, depth in pairs])
    colour, depth = pairs[0]
    infos = given.rgb_info or _info(bag, colour), given.depth_info or _info(bag, depth)
    return Inputs(colour.topic, depth.topic, *infos, given.mask)


def _clouds(bag: Bag) -> list[str]:
    names = _names(bag, _TYPES["points"])
    livox = [topic.name for topic in bag.topics if _LIVOX_TYPE.fullmatch(topic.type)]
    if livox and not names:
        raise NTransError(f"{livox[0]} has Livox's own type, not PointCloud2: set the driver's xfer_format to 0")
    return names


def _with_lidar(bag: Bag, given: Inputs, colours: list[_Camera], clouds: list[str]) -> Inputs:
    # An Ouster's own panoramas have no camera_info.
    colours = _preferring(colours, lambda camera: bool(_info(bag, camera)))
    if len(colours) > 1 or len(clouds) > 1:
        choices = [["--rgb", colour.topic, "--points", cloud] for colour, cloud in product(colours, clouds)]
        raise _several(bag, "cameras or clouds", choices)
    if not (info := given.rgb_info or _info(bag, colours[0])):
        raise NTransError(f"projecting {clouds[0]} needs a camera_info for {colours[0].topic}: name it with --rgb-info")
    return Inputs(colours[0].topic, clouds[0], info, None, given.mask, clouds[0])


def _several(bag: Bag, what: str, choices: list[list[str]]) -> NTransError:
    lines = "".join(f"\n  {shlex.join(words)}" for words in choices)
    return NTransError(f"{bag.path} has several {what}; add one of:{lines}")


def _names(bag: Bag, kinds: Sequence[str]) -> list[str]:
    names = {topic.name for topic in bag.topics if topic.type in map(sensor_type, kinds)}
    return sorted(filter(bag.named, names))


def _describe(bag: Bag, name: str) -> _Camera | None:
    for _, message in islice(bag.messages(name), _SAMPLED_MESSAGES):
        try:
            encoding, codec = encoding_of(message), getattr(message, "format", "")
        except UnusableStreamError:
            raise
        except NTransError:
            continue
        if not (encoding or codec):
            continue
        # Infrared cameras send 16-bit grey too, so there only the name tells.
        by_name_only = encoding in ("", "mono16")
        last_words = base_topic(name).lower().split("/")[-3:]
        is_depth = any("depth" in word for word in last_words) if by_name_only else encoding in DEPTH_ENCODINGS
        is_depth = is_depth and not _NOT_DEPTH.search("/".join(last_words))
        is_jpeg = "jpeg" in codec or "jpg" in codec
        preference = not (is_depth and is_jpeg), sum(topic.count for topic in bag.named(name)), not is_jpeg
        return _Camera(name, message.header.frame_id, encoding, is_depth, preference)
    return None


def _choices(cameras: list[_Camera], given: str | None, *, is_depth: bool) -> list[_Camera]:
    """One transport for each image of that kind."""
    if given:
        return [camera for camera in cameras if camera.topic == given]
    fitting = [camera for camera in cameras if camera.is_depth == is_depth]
    fitting = [camera for camera in fitting if is_depth or camera.encoding not in DEPTH_ENCODINGS.keys() - {"mono16"}]
    by_image: dict[str, _Camera] = {}
    for camera in sorted(fitting, key=lambda camera: camera.preference, reverse=True):
        by_image.setdefault(base_topic(camera.topic), camera)
    return sorted(by_image.values())


def _aligned_depths(depths: list[_Camera], depth: _Camera) -> list[_Camera]:
    """The depth topics of the same device that call themselves aligned, if `depth` does not."""
    device = re.split("/[^/]*depth", depth.topic, maxsplit=1)[0] + "/"
    aligned = [other for other in depths if other.topic.startswith(device) and _ALIGNED.search(other.topic)]
    return [depth] if depth in aligned else aligned


def _preferring(items: list[Item], is_better: Callable[[Item], bool]) -> list[Item]:
    return [item for item in items if is_better(item)] or items


def _info(bag: Bag, camera: _Camera) -> str | None:
    names = _names(bag, ["CameraInfo"])
    for name in (camera_info_beside(camera.topic), sdk_camera_info(camera.topic)):
        if name in names:
            return name
    in_frame = [name for name in names if (info := bag.first(name)) and info.header.frame_id == camera.frame]
    return in_frame[0] if len(in_frame) == 1 else None
