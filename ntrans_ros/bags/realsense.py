"""Recordings by the RealSense SDK and Viewer, which keep their calibration in topics of their own."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ntrans_ros.bags.bag import Bag
from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.stream.settings import Settings

_IMAGE = re.compile(r"(?P<stream>(?P<sensor>/device_\d+/sensor_\d+)/\w+)/image/data(/\w+)?")
_UNIT_OPTIONS = ("Depth Units", "Depth_Units")  # in a ROS 1 bag, and in a .db3


def sdk_camera_info(topic: str) -> str | None:
    """The camera_info topic of one of the SDK's image topics."""
    return f"{match['stream']}/info/camera_info" if (match := _IMAGE.fullmatch(topic)) else None


def with_sdk_calibration(settings: Settings, bag: Bag, rgb: str, depth: str) -> Settings:
    """The recorded depth unit and extrinsics, where the settings name none. Other bags change nothing."""
    colour_match, depth_match = _IMAGE.fullmatch(rgb), _IMAGE.fullmatch(depth)
    if not (colour_match and depth_match):
        return settings
    if not settings.depth_scale and (unit := _depth_unit(bag, depth_match["sensor"])):
        settings = replace(settings, depth_scale=float(f"{1 / unit:.6g}"))  # it is a rounded float32
    if not settings.depth_pose:
        to_colour, to_depth = (_from_reference(bag, match["stream"]) for match in (colour_match, depth_match))
        if to_colour and to_depth:
            settings = replace(settings, depth_pose=to_colour.after(to_depth.inverse()).text())
    return settings


def _depth_unit(bag: Bag, sensor: str) -> float | None:
    """Metres in one step of depth. The SDK records it again whenever the user changes it."""
    values = [message.data for name in _UNIT_OPTIONS for _, message in bag.messages(f"{sensor}/option/{name}/value")]
    try:
        units = {float(value) for value in values}  # a .db3 holds it as text
    except ValueError as error:
        raise NTransError(f"{bag.path} records its depth unit as {values[0]!r}: set depth_scale") from error
    if len(units) > 1:
        raise NTransError(
            f"the depth unit changes within {bag.path} ({', '.join(f'{unit:g}' for unit in sorted(units))} m): "
            "complete each part by itself, with --start, --end and -p depth_scale:=UNITS_IN_A_METRE"
        )
    return next((unit for unit in units if 0 < unit < np.inf), None)


def _from_reference(bag: Bag, stream: str) -> Pose | None:
    """The transform that takes points from the device's reference frame to the stream's."""
    message = bag.first(next((topic.name for topic in bag.topics if topic.name.startswith(f"{stream}/tf/")), None))
    if message is None:
        return None
    return Pose.from_transform(message) if hasattr(message, "rotation") else _parse_extrinsics(message.data)


def _parse_extrinsics(text: str) -> Pose:
    """As a .db3 holds them, with the rotation column by column."""
    with suppress(KeyError, ValueError):
        fields = dict(field.split("=") for field in text.split(";"))
        rotation, translation = (np.array(fields[name].split(","), float) for name in ("rotation", "translation"))
        pose = Pose(rotation.reshape(3, 3).T, translation.reshape(3))
        if np.allclose(pose.rotation @ pose.rotation.T, np.eye(3), atol=0.01) and (np.abs(translation) < 1e6).all():
            return pose
    raise NTransError(f"the recorded extrinsics {text[:200]!r} are no pose: set depth_pose")
