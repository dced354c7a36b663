"""`ntrans eval`."""

import json
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from ntrans_ros.arrays import Array
from ntrans_ros.commands.common import open_completer
from ntrans_ros.errors import NTransError
from ntrans_ros.evaluation import baselines
from ntrans_ros.evaluation.accuracy import FrameScore, Method, score_data_set
from ntrans_ros.pipeline.completer import Completer
from ntrans_ros.pipeline.settings import Settings

_COLUMNS = {
    "rmse": ("RMSE, m", ".4f"),
    "rel": ("REL", ".2%"),
    "ause": ("AUSE", ".3f"),
    "coverage": ("in 2 sigma", ".1%"),
}
_OBSTACLE_SHARES = {
    "hidden pixels recovered as obstacles": ("recovered", "hidden"),
    "filled marking voxels with no true surface within 15 cm": ("phantom", "filled"),
    "voxels with none within 15 cm in the frame before": ("all new", "all"),
    "the same, from measured pixels alone": ("measured new", "measured"),
}


def run(options: Namespace) -> None:
    """Print a table for each data set: means over frames, in all and by source."""
    completer = open_completer(options)
    report = {
        str(folder): (_score_obstacles if options.obstacles else _score_depth)(folder, completer, options)
        for folder in options.data
    }
    if options.json:
        options.json.write_text(json.dumps(report, indent=1))


def _score_obstacles(folder: Path, completer: Completer, _: Namespace) -> Sequence[object]:
    from ntrans_ros.evaluation.navigation import score_navigation

    frames = list(score_navigation(folder, completer, Settings()))
    print(f"\n{folder}")
    for label, (part, whole) in _OBSTACLE_SHARES.items():
        if total := sum(frame.get(whole, 0) for frame in frames):
            print(f"{label:60}{sum(frame.get(part, 0) for frame in frames) / total:8.2%} of {total}")
    return frames


def _score_depth(folder: Path, completer: Completer, options: Namespace) -> Sequence[object]:

    def ntrans(rgb: Array, raw: Array) -> tuple[Array, Array]:
        completion = completer.complete(rgb, raw)
        return completion.depth, completion.uncertainty

    methods: dict[str, Method] = {"ntrans": ntrans}
    if options.baselines:
        methods["nearest pixel"] = lambda _, raw: (baselines.nearest_pixel(raw), None)
        methods["cv2.inpaint"] = lambda _, raw: (baselines.inpaint(raw), None)
    frames = list(score_data_set(folder, methods))
    if not frames:
        raise NTransError(f"there is nothing to score in {folder}: no pixel is missing in raw/ and known in depth/")
    print(f"\n{folder}\n{'':36}{'frames':>7}" + "".join(f"{title:>12}" for title, _ in _COLUMNS.values()))
    sources = sorted({frame.source for frame in frames})
    for method in methods:
        own = [frame for frame in frames if frame.method == method]
        _print_row(method, own)
        for source in sources if len(sources) > 1 else []:
            _print_row(f"  {source}", [frame for frame in own if frame.source == source])
    return [frame._asdict() for frame in frames]


def _print_row(label: str, frames: list[FrameScore]) -> None:
    cells = (format(fmean(frame.scores[name] for frame in frames), _COLUMNS[name][1]) for name in frames[0].scores)
    print(f"{label:36}{len(frames):7}" + "".join(f"{cell:>12}" for cell in cells))
