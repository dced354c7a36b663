"""Reading and writing colour and depth files."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.limits import check_size

_TIFF = (".tif", ".tiff")
_LOSSY = (".jpg", ".jpeg", ".webp")
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".webp", ".ppm", ".pgm", ".npy", *_TIFF)


def read_colour(path: Path) -> Array:
    """HxWx3 uint8 RGB. Pixels stay in their stored order, as the depth's do, whatever an EXIF tag says."""
    pixels = _read(path, as_colour=True)
    if pixels.dtype.kind == "u" and pixels.dtype.itemsize == 2:
        pixels = (pixels >> 8).astype(np.uint8)
    if pixels.dtype != np.uint8 or pixels.shape[2:] not in ((), (3,), (4,)):
        raise NTransError(f"{path} is not an 8-bit or 16-bit colour or grey image")
    return np.ascontiguousarray(pixels[..., :3] if pixels.ndim == 3 else np.dstack([pixels] * 3))


def read_depth(path: Path) -> Array:
    """HxW uint16 or float, in the file's own units."""
    pixels = _read(path, as_colour=False)
    advice = "save the sensor's values as a 16-bit PNG, a float TIFF or .npy"
    if pixels.ndim == 3:
        raise NTransError(f"{path} has {pixels.shape[2]} channels, so it is a colourised picture, not depth: {advice}")
    if pixels.dtype.itemsize == 1:
        raise NTransError(f"{path} is an 8-bit picture, which has lost the distances: {advice}")
    if pixels.dtype.kind == "f":
        return pixels
    if pixels.dtype.kind not in "iu" or pixels.max() > 65535:
        raise NTransError(f"{path} holds {pixels.dtype} values that are neither floats nor 16-bit integers")
    return pixels.clip(0).astype(np.uint16)


def read_labels(path: Path) -> Array:
    """HxW class or instance numbers, modulo 256."""
    return _read(path, as_colour=False).astype(np.uint8)


def read_mask(path: Path) -> Array:
    """HxW, marked where the image is not black or, if it has transparent parts, where it is opaque."""
    pixels = _read(path, as_colour=False)
    if pixels.shape[2:] in ((2,), (4,)):
        alpha = pixels[..., -1]
        pixels = alpha if alpha.min() == 0 else pixels[..., :-1]
    pixels = pixels.max(axis=2) if pixels.ndim == 3 else pixels
    return pixels > pixels.max() // 2 if path.suffix.lower() in _LOSSY else pixels


def write_image(path: Path, pixels: Array) -> None:
    """Write a map or an RGB picture in the format that the suffix names."""
    if path.suffix == ".npy":
        np.save(path, pixels)
    else:
        encoded = cv2.imencode(path.suffix, pixels[..., ::-1] if pixels.ndim == 3 else pixels)[1]
        path.write_bytes(encoded.tobytes())


def _read(path: Path, *, as_colour: bool) -> Array:
    try:
        pixels = _decode(path, as_colour=as_colour)
    except NTransError:
        raise
    except (OSError, ValueError, EOFError, SyntaxError, cv2.error, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise NTransError(f"cannot read {path}: {cause}") from error
    if pixels.ndim not in (2, 3):
        raise NTransError(f"{path} holds an array of shape {pixels.shape}, not an image")
    check_size(str(path), *pixels.shape[:2], smallest=(1, 1))
    return np.array(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)


def _decode(path: Path, *, as_colour: bool) -> Array:
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return np.asarray(np.lib.format.open_memmap(path, mode="r"))  # never unpickles
    if suffix in _TIFF and not as_colour:  # Pillow lacks 64-bit floats
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
        if pixels is None:
            raise ValueError("it is damaged, or not a TIFF image")
        return pixels
    with Image.open(path) as image:
        check_size(str(path), image.height, image.width, smallest=(1, 1))
        if image.mode.startswith("I"):  # 16-bit grey, which older releases widen to 32 bits
            return np.asarray(image).astype(np.uint16)
        return np.asarray(image.convert("RGB") if as_colour else image)
