"""sensor_msgs/Image to arrays and back."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.limits import check_size
from ntrans_ros.messages.protocols import Pixels

# Encoding: bytes a channel, channels, and OpenCV's conversion to RGB.
_COLOUR: dict[str, tuple[int, int, int | None]] = {
    "yuv422": (1, 2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (1, 2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (1, 2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (1, 2, cv2.COLOR_YUV2RGB_YUY2),
    "nv21": (1, 1, cv2.COLOR_YUV2RGB_NV21),
    "nv12": (1, 1, cv2.COLOR_YUV2RGB_NV12),
    "8UC1": (1, 1, cv2.COLOR_GRAY2RGB),
    "8UC3": (1, 3, cv2.COLOR_BGR2RGB),
    "8UC4": (1, 4, cv2.COLOR_BGRA2RGB),
} | {
    f"{name}{8 * size}": (size, channels, conversion)
    for size in (1, 2)
    for name, channels, conversion in [
        ("rgb", 3, None),
        ("bgr", 3, cv2.COLOR_BGR2RGB),
        ("rgba", 4, cv2.COLOR_RGBA2RGB),
        ("bgra", 4, cv2.COLOR_BGRA2RGB),
        ("mono", 1, cv2.COLOR_GRAY2RGB),
        # OpenCV names a Bayer pattern by its second row's second and third pixels.
        ("bayer_rggb", 1, cv2.COLOR_BayerBG2RGB),
        ("bayer_bggr", 1, cv2.COLOR_BayerRG2RGB),
        ("bayer_gbrg", 1, cv2.COLOR_BayerGR2RGB),
        ("bayer_grbg", 1, cv2.COLOR_BayerGB2RGB),
    ]
}
DEPTH_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4", "64FC1": "f8"}
_ENCODING_OF = {"float32": "32FC1", "uint16": "16UC1", "uint8": "mono8"}

View = Callable[[Pixels, "np.dtype[Any]", int], Array]
"""Views a message as an array, given its dtype and number of channels."""


@dataclass
class Unpacked:
    """Pixels that are not a message's own."""

    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int
    data: bytes


def plain_view(message: Pixels, dtype: "np.dtype[Any]", channels: int) -> Array:
    """The message's pixels without a copy, as HxW or HxWxC."""
    shape = (message.height, message.width, channels)
    pixels: Array = np.ndarray(
        shape, dtype, message.data, strides=(message.step, channels * dtype.itemsize, dtype.itemsize)
    )
    return pixels[..., 0] if channels == 1 else pixels


def colour_from_message(message: Pixels, view: View = plain_view) -> Array:
    """HxWx3 uint8 RGB."""
    if message.encoding not in _COLOUR:
        raise NTransError(
            f"the colour image's encoding {message.encoding!r} is not one of {', '.join(sorted(_COLOUR))}"
        )
    size, channels, _ = _COLOUR[message.encoding]
    planar = message.encoding.startswith("nv")
    if (channels == 2 or planar) and (message.width % 2 or (planar and message.height % 2)):
        raise NTransError(f"a {message.encoding} image cannot be {message.width}x{message.height}: a side is odd")
    if planar:  # the chroma lies in extra rows below the luma
        rows = message.height * 3 // 2
        message = Unpacked(rows, message.width, message.encoding, message.is_bigendian, message.step, message.data)
        view = plain_view
    return to_rgb(_pixels("the colour image", message, f"u{size}", channels, view), message.encoding)


def to_rgb(pixels: Array, encoding: str) -> Array:
    """HxWx3 uint8 RGB from pixels in a ROS encoding."""
    if encoding not in _COLOUR or pixels.dtype.kind != "u":
        raise NTransError(f"the colour image's {pixels.dtype} pixels in the encoding {encoding!r} are not supported")
    if pixels.itemsize == 2:
        pixels = (pixels >> 8).astype(np.uint8)
    conversion = _COLOUR[encoding][2]
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def depth_from_message(message: Pixels, view: View = plain_view) -> Array:
    """HxW uint16 or float, in the message's own units."""
    if message.encoding not in DEPTH_ENCODINGS:
        raise NTransError(f"the depth image's encoding {message.encoding!r} is not one of {', '.join(DEPTH_ENCODINGS)}")
    return _pixels("the depth image", message, DEPTH_ENCODINGS[message.encoding], 1, view)


def image_fields(pixels: Array) -> dict[str, Any]:
    """An Image's fields but its header, for float32, uint16, grey or RGB pixels."""
    pixels = np.ascontiguousarray(pixels)
    return {
        "height": pixels.shape[0],
        "width": pixels.shape[1],
        "encoding": "rgb8" if pixels.ndim == 3 else _ENCODING_OF[pixels.dtype.name],
        "is_bigendian": int(sys.byteorder == "big"),
        "step": pixels[0].nbytes,
        "data": pixels.reshape(-1).view(np.uint8),
    }


def _pixels(name: str, message: Pixels, kind: str, channels: int, view: View) -> Array:
    check_size(name, message.height, message.width, smallest=(1, 1))
    dtype = np.dtype((">" if message.is_bigendian else "<") + kind)
    if message.step < message.width * channels * dtype.itemsize or len(message.data) < message.height * message.step:
        raise NTransError(
            f"{name} has {len(message.data)} bytes in rows of {message.step}, "
            f"too few for {message.width}x{message.height} {message.encoding}"
        )
    return view(message, dtype, channels)
