"""sensor_msgs/CompressedImage, as image_transport's `compressed` and `compressedDepth` plugins write it."""

import io
import struct

import cv2
import numpy as np
from PIL import Image

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError, UnusableStreamError
from ntrans_ros.geometry.limits import check_size
from ntrans_ros.messages.images import to_rgb
from ntrans_ros.messages.protocols import CompressedImage
from ntrans_ros.messages.rvl import decode_rvl

_DEPTH_HEADER = struct.Struct("<iff")


def colour_from_compressed(message: CompressedImage) -> Array:
    """HxWx3 uint8 RGB."""
    pixels = _decode("the colour image", bytes(message.data))
    original, _, codec = (part.strip() for part in message.format.partition(";"))
    if pixels.ndim == 2:
        return to_rgb(pixels, original if original.startswith("bayer") else "mono8")
    # The plugin turns colour into BGR for JPEG and PNG, but not for TIFF.
    order = "rgb" if "tiff" in codec and "bgr" not in codec and original.startswith("rgb") else "bgr"
    return to_rgb(pixels, f"{order}8" if pixels.shape[2] == 3 else f"{order}a8")


def depth_from_compressed(message: CompressedImage) -> Array:
    """HxW uint16 in the sensor's units, or float32 metres."""
    data, (encoding, _, codec) = bytes(message.data), message.format.partition(";")
    if "compressedDepth" not in codec:
        pixels = _decode("the depth image", data)
    elif len(data) <= _DEPTH_HEADER.size:
        raise NTransError(f"the depth image has only {len(data)} bytes")
    else:
        payload = data[_DEPTH_HEADER.size :]
        pixels = decode_rvl(payload) if "rvl" in codec else _decode("the depth image", payload)
    if pixels.ndim != 2 or pixels.itemsize == 1:
        raise UnusableStreamError(
            f"depth sent as {message.format!r} has lost its distances to 8 bits: use compressedDepth"
        )
    if "compressedDepth" not in codec or encoding.strip() != "32FC1":
        return pixels
    _, scale, offset = _DEPTH_HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        return np.where(pixels > 0, np.float32(scale) / (pixels.astype(np.float32) - np.float32(offset)), np.float32(0))


def _decode(name: str, data: bytes) -> Array:
    try:
        width, height = Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "TIFF")).size  # reads only the header
    except Image.DecompressionBombError as error:
        raise UnusableStreamError(f"{name} is far over the supported size: a decompression bomb") from error
    except (OSError, ValueError) as error:
        raise NTransError(f"{name} is not a JPEG, PNG or TIFF") from error
    check_size(name, height, width, smallest=(2, 2))
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise NTransError(f"{name} is damaged")
    return pixels
