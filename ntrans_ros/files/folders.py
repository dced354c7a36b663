"""The one reader of frames on disk: a pair of files, a pair of folders, or a data set in any of the usual layouts."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.files.index import INDEX, Row, read_index
from ntrans_ros.files.layouts import TUM_UNITS, Layout
from ntrans_ros.files.names import frame_name, holds_colour_and_depth, images_by_frame, pair_by_time
from ntrans_ros.files.units import read_metres
from ntrans_ros.geometry.camera import Camera

DepthRole = Literal["raw", "truth"]
_COLOUR_FOLDERS = ("rgb", "color", "colour", "image", "gray")
_USUAL_RATE = 30  # frames a second
_SCENE_FRAMES = 300  # ten seconds of video


@dataclass(frozen=True)
class FrameFiles:
    """One frame's files, and what is stated about them."""

    name: str
    source: str
    scene: str
    rgb: Path
    raw: Path | None
    """What the sensor gave."""
    truth: Path | None
    labels: Path | None
    camera: Camera | None
    units_per_metre: float | None = None
    """If None, integers are millimetres and floats are metres."""
    stamp: float | None = None
    """Seconds."""
    truth_assumed: bool = False
    """Nothing says whether the one depth folder is the truth or a sensor's."""

    def stamp_in_video(self, number: int) -> float:
        """The stamp or, if the files state none, the seconds to the frame of this number at 30 Hz."""
        return number / _USUAL_RATE if self.stamp is None else self.stamp

    def read_raw(self) -> Array | None:
        """The sensor's depth in float32 metres, at its own size."""
        return read_metres(self.raw, self.units_per_metre) if self.raw else None

    def read_truth(self) -> Array | None:
        """The true depth in float32 metres, at its own size."""
        return read_metres(self.truth, self.units_per_metre) if self.truth else None


def is_data_set(folder: Path) -> bool:
    """Whether the folder has a folder of colour images, or colour and depth files side by side."""
    return _colour_folder(folder) is not None


def list_data_set(
    folder: Path, *, depth_scale: float | None = None, depth_is: DepthRole | None = None
) -> list[FrameFiles]:
    """A data set's frames, in the order of time or of their names.

    Args:
        folder: In our layout (rgb/, with raw/ or depth/ or both), or TUM's, 7-Scenes', ScanNet's, Open3D's or BOP's.
        depth_scale: Depth units in a metre, in place of what the layout states.
        depth_is: What depth/ holds when there is no raw/. By default it is a sensor's depth in the other layouts,
            and the truth in ours.

    Raises:
        NTransError: It is no data set, a colour image lacks its depth, or the unit is ambiguous.
    """
    if not (colour := _colour_folder(folder)):
        raise NTransError(f"{folder} is not a data set: it has no images in rgb/ or color/, and no *.color.png files")
    depth = folder if colour == folder else folder / "depth"
    has_raw = bool(images_by_frame(folder / "raw"))
    frames, _ = list_pairs(colour, folder / "raw" if has_raw else depth, depth_scale=depth_scale)
    truths, labels = images_by_frame(depth, "depth") if has_raw else {}, images_by_frame(folder / "label")
    is_recording = colour.name != "rgb" or Layout(folder).is_recording or any(frame.stamp for frame in frames)
    is_indexed = (folder / INDEX).exists()
    role = depth_is or ("raw" if is_recording and not is_indexed else "truth")
    scenes, place = max(2, round(len(frames) / _SCENE_FRAMES)), "/".join(folder.resolve().parts[-2:])
    listed = []
    for number, frame in enumerate(frames):
        name = frame_name(frame.rgb)
        raw, truth = (frame.raw, truths.get(name)) if has_raw or role == "raw" else (None, frame.raw)
        if not (raw or truth):
            raise NTransError(f"{frame.rgb} has no partner in {folder / 'raw'} or {depth}")
        # Neighbouring frames of a video must not fall on both sides of a validation split.
        scene = frame.scene or (f"{place} {number * scenes // len(frames)}" if is_recording else name)
        assumed = not (has_raw or depth_is or is_recording or is_indexed)
        listed.append(replace(frame, scene=scene, raw=raw, truth=truth, labels=labels.get(name), truth_assumed=assumed))
    return listed


def list_pairs(
    rgb: Path, depth: Path | None, *, depth_scale: float | None = None
) -> tuple[list[FrameFiles], list[Path]]:
    """A frame for each colour image, with its partner, if any, as `raw`; and the depth files that lack a partner.

    Where files pair by time, those with no partner are left out of both, since cameras drop frames.

    Args:
        rgb: A colour file, or a folder of them.
        depth: A depth file, or a folder of them, which may be the same folder.
        depth_scale: Depth units in a metre, in place of what the layout states.

    Raises:
        NTransError: A file beside the images is malformed, or the unit is ambiguous.
    """
    folder = (rgb if rgb.is_dir() else rgb.parent).absolute()
    layout = Layout(folder.parent if folder.name in _COLOUR_FOLDERS else folder)
    lonely: list[Path] = []
    if rgb.is_dir():
        pairs, lonely = _pair(images_by_frame(rgb, "rgb"), images_by_frame(depth, "depth") if depth else {}, layout)
    else:
        pairs = {rgb: depth}
    rows = {}
    if folder.name in _COLOUR_FOLDERS and (layout.root / INDEX).exists():
        rows = read_index(layout.root / INDEX, [path.stem for path in images_by_frame(folder).values()])
    if pairs:
        layout.check_against(next(iter(pairs)))
    frames = []
    for colour, partner in pairs.items():
        source, scene, camera = rows.get(colour.stem, Row())
        source, camera = source or layout.root.name, camera or layout.camera(colour)
        units = depth_scale or (_stated_units(colour, partner, layout) if partner else None)
        frames.append(
            FrameFiles(colour.stem, source, scene, colour, partner, None, None, camera, units, layout.time(colour))
        )
    return frames, lonely


def _colour_folder(folder: Path) -> Path | None:
    for name in _COLOUR_FOLDERS:
        if images_by_frame(folder / name):
            return folder / name
    return folder if holds_colour_and_depth(folder) else None


def _pair(
    colours: dict[str, Path], depths: dict[str, Path], layout: Layout
) -> tuple[dict[Path, Path | None], list[Path]]:
    colour_times, depth_times = (
        {name: time for name, path in files.items() if (time := layout.time(path)) is not None}
        for files in (colours, depths)
    )
    partners = pair_by_time(colour_times, depth_times)
    if any(name != other for name, other in partners.items()):
        return {colours[name]: depths[partners[name]] for name in sorted(partners, key=colour_times.__getitem__)}, []
    lonely = [path for name, path in depths.items() if name not in colours]
    return {path: depths.get(name) for name, path in colours.items()}, lonely


def _stated_units(rgb: Path, depth: Path, layout: Layout) -> float | None:
    units = layout.units_per_metre(depth)
    like_tum = depth.suffix.lower() == ".png" and "." in frame_name(depth) and layout.time(depth) and layout.time(rgb)
    if units is None and like_tum and frame_name(rgb) != frame_name(depth):
        raise NTransError(
            f"{depth} is named as in TUM's layout, but no list states its unit: "
            f"add --depth-scale {TUM_UNITS:.0f} for TUM's, or --depth-scale 1000 for millimetres"
        )
    return units
