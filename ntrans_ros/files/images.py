"""Reading and writing colour, depth and mask files."""

from pathlib import Path

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.files.formats import TIFF_SUFFIXES, decode, encode
from ntrans_ros.files.saving import staged

_LOSSY = (".jpg", ".jpeg", ".webp")
IMAGE_SUFFIXES = (".png", ".bmp", ".ppm", ".pgm", ".pfm", ".exr", ".npy", ".npz", *_LOSSY, *TIFF_SUFFIXES)


def read_colour(path: Path) -> Array:
    """HxWx3 uint8 RGB. Pixels stay in their stored order, as the depth's do, whatever an EXIF tag says."""
    pixels = _read(path, as_colour=True)
    if pixels.dtype == np.uint16:
        pixels = (pixels >> 8).astype(np.uint8)
    if pixels.dtype != np.uint8 or pixels.shape[2:] not in ((), (3,), (4,)):
        raise NTransError(f"{path} is not an 8-bit or 16-bit colour or grey image")
    return np.ascontiguousarray(pixels[..., :3] if pixels.ndim == 3 else np.dstack([pixels] * 3))


def read_depth(path: Path) -> Array:
    """HxW numbers in the file's own type and unit. `units.read_metres` gives metres.

    Raises:
        NTransError: The file is unreadable, too large, or a picture of depth and not depth itself.
    """
    pixels = _read(path, as_colour=False)
    advice = "save the sensor's values as a 16-bit PNG, a float TIFF or .npy"
    if pixels.ndim == 3:
        first, *others = np.moveaxis(pixels[..., :3], 2, 0)
        if not all(np.array_equal(first, other, equal_nan=True) for other in others):  # renderers repeat it as grey
            raise NTransError(
                f"{path} has {pixels.shape[2]} channels, so it is a colourised picture, not depth: {advice}"
            )
        pixels = first
    if pixels.dtype.itemsize == 1:
        raise NTransError(f"{path} is an 8-bit picture, which has lost the distances: {advice}")
    return np.ascontiguousarray(pixels)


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
    """Write a map or an RGB picture, whole or not at all, in the format that the suffix names."""
    with staged(path) as unfinished:
        unfinished.write_bytes(encode(path.suffix, pixels))


def _read(path: Path, *, as_colour: bool) -> Array:
    try:
        pixels = decode(path, as_colour=as_colour)
    except (NTransError, ModuleNotFoundError):
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise NTransError(f"cannot read {path}: {cause}") from error
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
