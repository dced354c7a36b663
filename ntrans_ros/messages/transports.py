"""An Image or a CompressedImage in any transport, as an array."""

from typing import Any

from ntrans_ros.arrays import Array
from ntrans_ros.messages.compressed import colour_from_compressed, depth_from_compressed
from ntrans_ros.messages.images import DEPTH_ENCODINGS, View, colour_from_message, depth_from_message, plain_view
from ntrans_ros.messages.zstd import image_from_zstd


def decode_colour(message: Any, view: View = plain_view) -> Array:
    """HxWx3 uint8 RGB."""
    if not hasattr(message, "format"):
        return colour_from_message(message, view)
    return (
        colour_from_message(image_from_zstd(message)) if message.format == "zstd" else colour_from_compressed(message)
    )


def decode_depth(message: Any, view: View = plain_view) -> Array:
    """HxW uint16 or float, in the message's own units."""
    if not hasattr(message, "format"):
        return depth_from_message(message, view)
    return depth_from_message(image_from_zstd(message)) if message.format == "zstd" else depth_from_compressed(message)


def decode_mask(message: Any) -> Array:
    """HxW, not 0 where an object is. Any encoding of colour or depth will do."""
    if encoding_of(message) in DEPTH_ENCODINGS:
        return decode_depth(message)
    levels: Array = decode_colour(message).max(axis=2)
    return levels > levels.max() // 2 if "jpeg" in getattr(message, "format", "") else levels


def encoding_of(message: Any) -> str:
    """The encoding that the camera published, or "" if a compressed image does not say."""
    if not hasattr(message, "format"):
        return str(message.encoding)
    if message.format == "zstd":
        return str(image_from_zstd(message).encoding)
    encoding, separator, _ = message.format.partition(";")
    return str(encoding.strip()) if separator else ""
