"""What is to be done with one bag, and what came of it."""

import hashlib
import json
from collections import Counter
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path

from ntrans_ros.bags.discovery import Inputs
from ntrans_ros.stream.settings import Settings

PREFIX = "/ntrans/"
_WITHOUT_EFFECT = ("device", "threads", "max_rate", "weights")
_GLANCE = 2**16  # bytes
_PACKAGE = Path(__file__).parents[1]


@dataclass(frozen=True)
class Job:
    """docs/bags.md describes the options of the same names."""

    source: Path
    target: Path
    settings: Settings = field(default_factory=Settings)
    inputs: Inputs = field(default_factory=Inputs)
    outputs: tuple[str, ...] = ("depth", "uncertainty", "camera_info")
    start: float = 0.0
    end: float | None = None
    only_new: bool = False
    compress: bool = False
    frames: Path | None = None
    contact_sheet: Path | None = None
    overwrite: bool = False

    def fingerprint(self) -> str:
        """The same for jobs that give the same bag in this release. The input counts by its files' sizes and ends."""
        settings = {name: value for name, value in asdict(self.settings).items() if name not in _WITHOUT_EFFECT}
        options = [self.inputs, sorted(self.outputs), self.start, self.end, self.only_new, self.compress]
        digest = hashlib.sha256(json.dumps([settings, options]).encode())
        digest.update(_release_digest(_PACKAGE))
        if self.settings.weights:
            digest.update(Path(self.settings.weights).read_bytes())
        for file in filter(Path.is_file, [self.source, *sorted(self.source.glob("*"))]):
            size = file.stat().st_size
            with file.open("rb") as stream:
                digest.update(b"%d" % size + stream.read(_GLANCE))
                stream.seek(max(0, size - _GLANCE))
                digest.update(stream.read())
        return digest.hexdigest()


@cache
def _release_digest(package: Path) -> bytes:
    """Of our code and shipped weights. The version number would miss an upgrade from the repository."""
    digest = hashlib.sha256()
    for file in sorted(filter(Path.is_file, [*package.rglob("*.py"), *package.glob("weights/**/*")])):
        digest.update(file.read_bytes())
    return digest.digest()


@dataclass
class Summary:
    """Counts over one bag."""

    inputs: Inputs
    device: str
    depth_images: int = 0
    colour_images: int = 0
    colour_images_used: int = 0
    masks: int = 0
    masks_used: int = 0
    pairs: int = 0
    completed: int = 0
    filled: float = 0.0
    """The sum of each completed frame's filled share."""
    seconds: float = 0.0
    notes: Counter[str] = field(default_factory=Counter)
    """How often each thing went wrong."""

    def lines(self) -> list[str]:
        """For the user."""
        lines = [
            f"colour {self.inputs.rgb}, depth {self.inputs.depth}",
            f"{self.completed} of {self.pairs} pairs completed, {self.filled / max(self.completed, 1):.1%} of their "
            f"pixels filled, {self.completed / self.seconds:.1f} pairs a second on {self.device}",
        ]
        if unpaired := self.depth_images - self.pairs:
            lines.append(
                f"{unpaired} x depth unpaired: no colour image is near enough in time (see the parameter slop)"
            )
        if unused := self.colour_images - self.colour_images_used:
            lines.append(f"{unused} x colour unpaired: it is not the nearest to any depth image")
        if unmatched := self.masks - self.masks_used:
            lines.append(f"{unmatched} x mask unpaired: no pair has its stamp")
        return lines + [f"{count} x {note}" for note, count in self.notes.most_common()]
