"""Pictures and image files of a bag's frames."""

from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.files.images import write_image
from ntrans_ros.files.index import INDEX, Row, write_index
from ntrans_ros.geometry.depth import to_uint16
from ntrans_ros.products.pictures import side_by_side
from ntrans_ros.stream.outputs import Result

FRAME_FOLDERS = ("rgb", "raw", "completed")
_SHEET_ROWS = 6
_SCENE_SECONDS = 10


class Exports:
    """Takes frames from any thread, in any order."""

    def __init__(self, name: str, span: tuple[int, int], *, frames: Path | None, contact_sheet: Path | None) -> None:
        """`span` is the first and last time of the bag's part, in nanoseconds."""
        self._name, self._span, self._folder, self._sheet = name, span, frames, contact_sheet
        self._rows: dict[int, tuple[str, Row]] = {}
        self._pictures: dict[int, Array] = {}
        self._pictured: dict[int, int] = {}
        for part in FRAME_FOLDERS if frames else ():
            Path(frames or "", part).mkdir(parents=True)

    def announce(self, number: int, time: int) -> None:
        """Call it for each pair in order: the first of each stretch of time is pictured."""
        self._pictured.setdefault(int(self._share(time) * _SHEET_ROWS), number)

    def add(self, number: int, time: int, result: Result) -> None:
        """Export one completed pair."""
        completion = result.completion
        if self._sheet and number in list(self._pictured.values()):
            self._pictures[number] = side_by_side(result.frame.rgb, completion, panel_width=320)
        if not self._folder or not completion.measured.any():
            return
        # The completed depth does not go into depth/, where training and scoring would take it for the truth.
        name, images = f"{number:06}", (result.frame.rgb, to_uint16(completion.raw), to_uint16(completion.depth))
        for part, image in zip(FRAME_FOLDERS, images, strict=True):
            write_image(self._folder / part / f"{name}.png", image)
        scenes = max(2, round((self._span[1] - self._span[0]) / 1e9 / _SCENE_SECONDS))
        row = Row(self._name, f"{self._name} {int(self._share(time) * scenes)}")
        with suppress(NTransError):
            row = row._replace(camera=result.frame.camera)
        self._rows[number] = name, row

    def finish(self) -> None:
        """Write the index and the contact sheet."""
        if self._folder:
            write_index(self._folder / INDEX, (self._rows[number] for number in sorted(self._rows)))
        if self._sheet and self._pictures:
            write_image(self._sheet, cv2.vconcat([self._pictures[number] for number in sorted(self._pictures)]))

    def _share(self, time: int) -> float:
        return float(np.clip((time - self._span[0]) / (self._span[1] - self._span[0]), 0, 0.999))
