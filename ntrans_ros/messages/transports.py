"""An Image or a CompressedImage in any transport, as an array."""

from typing import cast

from ntrans_ros.arrays import Array
from ntrans_ros.messages.compressed import colour_from_compressed, depth_from_compressed
from ntrans_ros.messages.images import DEPTH_ENCODINGS, View, colour_from_message, depth_from_message, plain_view
from ntrans_ros.messages.protocols import AnyImage, CompressedImage, Image
from ntrans_ros.messages.zstd import image_from_zstd


def decode_colour(message: AnyImage, view: View = plain_view) -> Array:
    """HxWx3 uint8 RGB."""
    if (packed := _compressed(message)) is None:
        return colour_from_message(cast(Image, message), view)
    return colour_from_message(image_from_zstd(packed)) if packed.format == "zstd" else colour_from_compressed(packed)


def decode_depth(message: AnyImage, view: View = plain_view) -> Array:
    """HxW uint16 or float, in the message's own units."""
    if (packed := _compressed(message)) is None:
        return depth_from_message(cast(Image, message), view)
    return depth_from_message(image_from_zstd(packed)) if packed.format == "zstd" else depth_from_compressed(packed)


def decode_mask(message: AnyImage) -> Array:
    """HxW, not 0 where an object is. Any encoding of colour or depth will do."""
    if encoding_of(message) in DEPTH_ENCODINGS:
        return decode_depth(message)
    levels: Array = decode_colour(message).max(axis=2)
    packed = _compressed(message)
    return levels > levels.max() // 2 if packed and "jpeg" in packed.format else levels


def encoding_of(message: AnyImage) -> str:
    """The encoding that the camera published, or "" if a compressed image does not say."""
    if (packed := _compressed(message)) is None:
        return cast(Image, message).encoding
    if packed.format == "zstd":
        return image_from_zstd(packed).encoding
    encoding, separator, _ = packed.format.partition(";")
    return encoding.strip() if separator else ""


def _compressed(message: AnyImage) -> CompressedImage | None:
    return cast(CompressedImage, message) if hasattr(message, "format") else None
