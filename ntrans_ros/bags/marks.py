"""Each result carries its job's fingerprint, so that we know what is done, and which files are ours to replace."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from ntrans_ros.bags.rosbag2 import METADATA, read_metadata
from ntrans_ros.errors import NTransError

FINGERPRINT = "ntrans_fingerprint"
"""A key in a bag's custom data."""
_MARK_FILE = ".ntrans"
_SOFTWARE = 0x0131  # the EXIF tag
_SIGNATURE = "ntrans "


class Mark(NamedTuple):
    """What a result says of itself."""

    fingerprint: str
    untouched: bool
    """Whether it holds only what we put there."""


def bag_mark(folder: Path) -> Mark | None:
    """The mark of a bag that we made, or else None."""
    with suppress(NTransError, OSError, KeyError):
        metadata = read_metadata(folder)
        fingerprint = (metadata.get("custom_data") or {})[FINGERPRINT]
        ours, found = {METADATA, *metadata["relative_file_paths"]}, {file.name for file in folder.iterdir()}
        return Mark(fingerprint if found >= ours else "", untouched=found <= ours)
    return None


def mark_frames(folder: Path, fingerprint: str) -> None:
    """Mark a finished folder of frames."""
    (folder / _MARK_FILE).write_text(f"{fingerprint} {_contents_digest(folder)}\n")


def frames_mark(folder: Path) -> Mark | None:
    """The mark of a folder of frames that we made, or else None."""
    with suppress(OSError, ValueError):
        fingerprint, contents = (folder / _MARK_FILE).read_text().split()
        return Mark(fingerprint, untouched=contents == _contents_digest(folder))
    return None


def mark_picture(file: Path, fingerprint: str) -> None:
    """Mark a finished PNG or JPEG."""
    exif = Image.Exif()
    exif[_SOFTWARE] = _SIGNATURE + fingerprint
    with Image.open(file) as picture:
        picture.load()
        picture.save(file, exif=exif, quality="keep")


def picture_mark(file: Path) -> Mark | None:
    """The mark of a picture that we made, or else None."""
    with suppress(OSError, Image.DecompressionBombError), Image.open(file) as picture:
        software = str(picture.getexif().get(_SOFTWARE))
        if software.startswith(_SIGNATURE):
            return Mark(software.removeprefix(_SIGNATURE), untouched=True)
    return None


def _contents_digest(folder: Path) -> str:
    """Of the files' names and sizes, and of the text of the index, which users edit."""
    files = sorted(file for file in folder.rglob("*") if file.is_file() and file.name != _MARK_FILE)
    listing = [(str(file.relative_to(folder)), file.stat().st_size) for file in files]
    indexes = b"".join(file.read_bytes() for file in files if file.suffix == ".csv")
    return hashlib.sha256(ascii(listing).encode() + indexes).hexdigest()
