"""Each file format's numbers, exactly as they are stored. A size is checked from the header, before any unpacking."""

import io
import re
import zipfile
from pathlib import Path
from tempfile import NamedTemporaryFile

import cv2
import numpy as np
from PIL import Image, TiffImagePlugin

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.limits import check_size

TIFF_SUFFIXES = (".tif", ".tiff")
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_TIFF_KINDS = {2: "i", 3: "f"}  # any other sample format is unsigned
_PFM_HEADER = re.compile(rb"P([fF])\s+(\d+)\s+(\d+)\s+(-?)[\d.e+-]+ *\r?\n")
_COLOUR_NAMES = ("rgb", "color", "colour", "image")
_DEPTH_NAMES = ("depth", "z")
_MOST_EXR_CHANNELS = 32


def decode(path: Path, *, as_colour: bool) -> Array:
    """HxW or HxWxC. With `as_colour`, a palette is looked up.

    Raises:
        NTransError: The file holds no image, or one that is too large.
        Exception: Whatever the format's library raises for a damaged file.
    """
    with path.open("rb") as file:
        start = file.read(64)
    if start.startswith(b"\x93NUMPY"):
        pixels = np.lib.format.open_memmap(path, mode="r")  # never unpickles
        return np.array(pixels.reshape(_image_shape(path, pixels.shape, pixels.dtype)))
    if start.startswith(b"PK"):
        return _decode_npz(path, _COLOUR_NAMES if as_colour else _DEPTH_NAMES)
    if start.startswith(b"v/1\x01"):
        return _decode_exr(path)
    if header := _PFM_HEADER.match(start):
        return _decode_pfm(path, header)
    if start.startswith(_TIFF_STARTS) and not as_colour:
        return _decode_tiff(path)
    with Image.open(path) as image:
        _image_shape(path, (image.height, image.width))
        if not image.mode.startswith(("I", "F")):
            return np.array(image.convert("RGB") if as_colour else image)
        if image.format == "PPM":  # Pillow would stretch the values so that the header's maximum becomes 65535
            return _decode_by_opencv(path)
        return np.array(image, np.uint16 if image.format == "PNG" else None)  # older releases widen 16 bits to 32


def encode(suffix: str, pixels: Array) -> bytes:
    """A map or an RGB picture in the format that the suffix names.

    Raises:
        NTransError: That format would change the numbers.
    """
    suffix, stream = suffix.lower(), io.BytesIO()
    if suffix == ".npy":
        np.save(stream, pixels)
        return stream.getvalue()
    if suffix == ".exr":
        return _encode_exr(pixels)
    if suffix in TIFF_SUFFIXES and pixels.dtype.kind in "iu" and pixels.dtype not in (np.uint8, np.uint16):
        if not np.array_equal(narrowed := pixels.astype(np.int32), pixels):
            raise NTransError("whole numbers past 31 bits cannot be saved as TIFF: use .npy files")
        Image.fromarray(narrowed).save(stream, "TIFF")  # OpenCV 4.5 cannot
        return stream.getvalue()
    held = {".png": np.uint16, ".pgm": np.uint16, ".pfm": np.float32}.get(suffix)
    if suffix not in TIFF_SUFFIXES and pixels.dtype not in (np.uint8, held or np.uint8):
        raise NTransError(f"a {suffix} file cannot hold {pixels.dtype} values")
    return cv2.imencode(suffix, pixels[..., ::-1] if pixels.ndim == 3 else pixels)[1].tobytes()


def _image_shape(path: Path, shape: tuple[int, ...], dtype: np.dtype[np.generic] | None = None) -> tuple[int, ...]:
    """The shape without axes of length one before or after the image."""
    stored = shape
    while len(shape) > 2 and shape[-1] == 1:
        shape = shape[:-1]
    while len(shape) > 2 and shape[0] == 1:
        shape = shape[1:]
    if len(shape) < 2 or shape[2:] not in ((), (2,), (3,), (4,)):
        raise NTransError(f"{path} holds an array of shape {stored}, not an image")
    if dtype is not None and dtype.kind not in "biuf":
        raise NTransError(f"{path} holds {dtype} values, not numbers")
    check_size(str(path), *shape[:2], smallest=(1, 1))
    return shape


def _choose(path: Path, names: list[str], wanted: tuple[str, ...]) -> str:
    """The only array or channel, or the only one with a wanted name."""
    chosen = names if len(names) == 1 else [name for name in names if name.lower().rpartition(".")[2] in wanted]
    if len(chosen) != 1:
        raise NTransError(f"{path} holds {', '.join(names) or 'nothing'}: save one alone, or name it {wanted[0]}")
    return chosen[0]


def _decode_npz(path: Path, wanted: tuple[str, ...]) -> Array:
    npy = np.lib.format
    with zipfile.ZipFile(path) as archive:
        name = _choose(path, [name.removesuffix(".npy") for name in archive.namelist()], wanted)
        with archive.open(f"{name}.npy") as file:
            read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
            shape, _, dtype = read_header(file)
            shape = _image_shape(path, shape, dtype)
            file.seek(0)
            return npy.read_array(file, allow_pickle=False).reshape(shape)


def _decode_exr(path: Path) -> Array:
    import OpenEXR

    parts = OpenEXR.File(str(path), header_only=True).parts
    if len(parts) != 1 or len(parts[0].header["channels"]) > _MOST_EXR_CHANNELS:
        raise NTransError(f"{path} must have one part, with at most {_MOST_EXR_CHANNELS} channels")
    (left, top), (right, bottom) = parts[0].header["dataWindow"]
    _image_shape(path, (int(bottom) - int(top) + 1, int(right) - int(left) + 1))
    channels = OpenEXR.File(str(path), separate_channels=True).channels()
    if channels.keys() - {"A"} == {"R", "G", "B"}:
        return np.dstack([channels[name].pixels for name in "RGB"])
    return np.array(channels[_choose(path, list(channels), _DEPTH_NAMES)].pixels)


def _encode_exr(pixels: Array) -> bytes:
    import OpenEXR

    with NamedTemporaryFile() as file:  # OpenEXR 3.4 writes to no stream
        OpenEXR.File({"compression": OpenEXR.ZIP_COMPRESSION}, {"Z": np.ascontiguousarray(pixels)}).write(file.name)
        return file.read()


def _decode_pfm(path: Path, header: re.Match[bytes]) -> Array:
    """OpenCV would divide the values by the header's scale, of which only the sign has an agreed meaning."""
    kind, width, height, little_endian = header.groups()
    shape = _image_shape(path, (int(height), int(width), 3 if kind == b"F" else 1))
    rows = np.fromfile(path, "<f4" if little_endian else ">f4", int(np.prod(shape)), offset=header.end())
    return rows.reshape(shape)[::-1]


def _decode_tiff(path: Path) -> Array:
    """Pillow reads the header only, since it lacks 64-bit numbers."""
    with path.open("rb") as file:
        start = file.read(16)
        tags = TiffImagePlugin.ImageFileDirectory_v2(start if b"+" in start[:4] else start[:8])
        file.seek(tags.next)
        tags.load(file)
        shape = tags.get(TiffImagePlugin.IMAGELENGTH), tags.get(TiffImagePlugin.IMAGEWIDTH)
        bits = tags.get(TiffImagePlugin.BITSPERSAMPLE, (1,))[0]
        kind = _TIFF_KINDS.get(tags.get(TiffImagePlugin.SAMPLEFORMAT, (1,))[0], "u")
    if shape[0] is None or shape[1] is None:
        raise ValueError("it is damaged")
    _image_shape(path, (shape[0], shape[1]))
    if bits > 8 and bits not in ((32, 64) if kind == "f" else (16, 32, 64)):  # OpenCV would rescale them
        raise NTransError(f"{path} holds {bits}-bit numbers: save 16-bit integers or 32-bit floats")
    pixels = _decode_by_opencv(path)
    if 8 * pixels.itemsize != bits:
        return pixels
    return pixels.view(f"{kind}{pixels.itemsize}")  # OpenCV 4.5 goes by the width alone, and takes int32 for float32


def _decode_by_opencv(path: Path) -> Array:
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("it is damaged")
    return pixels
