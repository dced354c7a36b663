"""Setting DDS up: room for images, and staying on this machine."""

import os
from importlib.metadata import version
from pathlib import Path

PROFILE = Path(__file__).with_name("fastdds.xml")
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")  # Fast DDS 2 and 3
_PROFILE_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")


def make_room_for_images() -> None:
    """Use our profile in this process, unless the user has set Fast DDS up. Call it before ROS starts."""
    chosen = any(os.environ.get(name) for name in (*_PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS"))
    if not chosen and not any(Path(name).exists() for name in _PROFILE_FILES):
        # Kilted (rclpy 9) moved to Fast DDS 3, and warns if the older variable is set.
        os.environ[_PROFILE_VARIABLES[int(version("rclpy").partition(".")[0]) >= 9]] = str(PROFILE)


def local_discovery() -> dict[str, str]:
    """The environment that keeps DDS on this machine."""
    if os.environ.get("ROS_DISTRO") == "humble":
        return {"ROS_LOCALHOST_ONLY": "1"}
    return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
