"""Recordings by the RealSense SDK and Viewer, which keep their calibration in topics of their own."""

import re
from dataclasses import replace
from typing import Any

from ntrans_ros.bags.bag import Bag
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.stream.settings import Settings

_IMAGE = re.compile(r"(?P<stream>(?P<sensor>/device_\d+/sensor_\d+)/\w+)/image/data")


def sdk_camera_info(topic: str) -> str | None:
    """The camera_info topic of one of the SDK's image topics."""
    return f"{match['stream']}/info/camera_info" if (match := _IMAGE.fullmatch(topic)) else None


def with_sdk_calibration(settings: Settings, bag: Bag, rgb: str, depth: str) -> Settings:
    """The recorded depth unit and extrinsics, where the settings name none. Other bags change nothing."""
    colour_match, depth_match = _IMAGE.fullmatch(rgb), _IMAGE.fullmatch(depth)
    if not (colour_match and depth_match):
        return settings
    unit = bag.first(f"{depth_match['sensor']}/option/Depth Units/value")
    if unit and unit.data > 0 and not settings.depth_scale:
        settings = replace(settings, depth_scale=float(f"{1 / unit.data:.6g}"))  # it is a rounded float32
    to_colour, to_depth = (_from_reference(bag, match["stream"]) for match in (colour_match, depth_match))
    if to_colour and to_depth and not settings.depth_pose:
        pose = Pose.from_transform(to_colour).after(Pose.from_transform(to_depth).inverse())
        settings = replace(settings, depth_pose=pose.text())
    return settings


def _from_reference(bag: Bag, stream: str) -> Any:
    """The transform that takes points from the device's reference frame to the stream's."""
    return bag.first(next((topic.name for topic in bag.topics if topic.name.startswith(f"{stream}/tf/")), None))
