"""`ntrans eval`."""

import json
from argparse import Namespace
from statistics import fmean

from ntrans_ros.arrays import Array
from ntrans_ros.commands.common import open_completer
from ntrans_ros.errors import NTransError
from ntrans_ros.evaluation import baselines
from ntrans_ros.evaluation.accuracy import FrameScore, Method, score_data_set

_COLUMNS = {
    "rmse": ("RMSE, m", ".4f"),
    "rel": ("REL", ".2%"),
    "ause": ("AUSE", ".3f"),
    "coverage": ("in 2 sigma", ".1%"),
}


def run(options: Namespace) -> None:
    """Print a table for each data set: means over frames, in all and by source."""
    completer = open_completer(options)

    def ntrans(rgb: Array, raw: Array) -> tuple[Array, Array]:
        completion = completer.complete(rgb, raw)
        return completion.depth, completion.uncertainty

    methods: dict[str, Method] = {"ntrans": ntrans}
    if options.baselines:
        methods["nearest pixel"] = lambda _, raw: (baselines.nearest_pixel(raw), None)
        methods["cv2.inpaint"] = lambda _, raw: (baselines.inpaint(raw), None)
    report = {}
    for folder in options.data:
        frames = list(score_data_set(folder, methods))
        if not frames:
            raise NTransError(f"there is nothing to score in {folder}: no pixel is missing in raw/ and known in depth/")
        report[str(folder)] = [frame._asdict() for frame in frames]
        print(f"\n{folder}\n{'':36}{'frames':>7}" + "".join(f"{title:>12}" for title, _ in _COLUMNS.values()))
        sources = sorted({frame.source for frame in frames})
        for method in methods:
            own = [frame for frame in frames if frame.method == method]
            _print_row(method, own)
            for source in sources if len(sources) > 1 else []:
                _print_row(f"  {source}", [frame for frame in own if frame.source == source])
    if options.json:
        options.json.write_text(json.dumps(report, indent=1))


def _print_row(label: str, frames: list[FrameScore]) -> None:
    cells = (format(fmean(frame.scores[name] for frame in frames), _COLUMNS[name][1]) for name in frames[0].scores)
    print(f"{label:36}{len(frames):7}" + "".join(f"{cell:>12}" for cell in cells))
