"""Means over frames, as tables for the terminal and the report."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from ntrans_ros.evaluation.accuracy import FrameScore
from ntrans_ros.evaluation.metrics import RANGES
from ntrans_ros.evaluation.robustness import CHANGES

Columns = Mapping[str, tuple[str, str]]
"""Each score's title and format."""

_AVERAGES = {
    "rmse": ("RMSE, m", ".4f"),
    "log_rmse": ("log RMSE", ".4f"),
    "rel": ("REL", ".2%"),
    "squared_rel": ("sq. REL, m", ".4f"),
    "delta1": ("<1.25", ".2%"),
    "delta2": ("<1.25^2", ".2%"),
    "delta3": ("<1.25^3", ".2%"),
}
_UNCERTAINTY = {"ause": ("AUSE", ".3f"), "coverage": ("in 2 sigma", ".1%"), "surely_wrong": ("surely wrong", ".1%")}
_REPAIR = {
    "sound_rel": ("REL on sound readings", ".2%"),
    "added_rel": ("added to them", "+.2%"),
    "mid_air": ("in mid-air", ".2%"),
    "normal_error": ("normals, deg", ".1f"),
}
_TRUSTED = {
    "trusted_count": ("pixels / the sensor's", ".2f"),
    "trusted_wrong": ("over 10% wrong", ".2%"),
    "sensor_wrong": ("the sensor's", ".2%"),
    "trusted_wrong_ratio": ("ratio", ".2f"),
}
_GEOMETRY = {
    "planarity": ("planarity, cm", ".2f"),
    "orientation": ("orientation, deg", ".2f"),
    "edge_accuracy": ("edge accuracy, px", ".3f"),
    "edge_completeness": ("completeness, px", ".3f"),
    "too_far": ("past 3 m (+)", ".2%"),
    "too_near": ("short of 3 m (-)", ".2%"),
}


class Table(NamedTuple):
    """The first row is the header."""

    title: str
    rows: list[list[str]]

    def text(self) -> str:
        """In aligned columns."""
        widths = [max(map(len, column)) for column in zip(*self.rows, strict=True)]
        lines = (
            row[0].ljust(widths[0])
            + "".join(cell.rjust(width + 2) for cell, width in zip(row[1:], widths[1:], strict=True))
            for row in self.rows
        )
        return "\n".join([self.title, *lines])


def means(scores: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """Each score's mean over the frames that have it."""
    values = defaultdict(list)
    for frame in scores:
        for name, value in frame.items():
            values[name].append(value)
    found = {name: fmean(numbers) for name, numbers in values.items()}
    if "trusted_wrong" in found and found.get("sensor_wrong"):  # a ratio of means, since a frame may have none wrong
        found["trusted_wrong_ratio"] = found["trusted_wrong"] / found["sensor_wrong"]
    return found


def by_method(frames: Sequence[FrameScore]) -> dict[str, list[FrameScore]]:
    """In the order of scoring."""
    return {
        method: [frame for frame in frames if frame.method == method]
        for method in dict.fromkeys(f.method for f in frames)
    }


def by_range(frames: Sequence[FrameScore]) -> dict[int, list[dict[str, float]]]:
    """For each interval, the scores of the frames that reach into it."""
    starts = sorted({start for frame in frames for start in frame.by_range})
    return {start: [frame.by_range[start] for frame in frames if start in frame.by_range] for start in starts}


def tables(frames: Sequence[FrameScore]) -> list[Table]:
    """All that the scores hold."""
    sources = sorted({frame.source for frame in frames})
    overall, ranges, changes = [], [], []
    for method, own in by_method(frames).items():
        overall.append((method, [frame.scores for frame in own]))
        for source in sources if len(sources) > 1 else []:
            overall.append((f"  {source}", [frame.scores for frame in own if frame.source == source]))
        for start, scores in by_range(own).items():
            ranges.append((f"{method}, " + (f"{start}-{start + 1} m" if start < RANGES else f"over {start} m"), scores))
        changes.append((method, [frame.robustness for frame in own]))
    made = [
        _table("Averages and uncertainty", _AVERAGES | _UNCERTAINTY, overall),
        _table("Readings and surfaces", _REPAIR, overall),
        _table("Trusted depth", _TRUSTED, overall),
        _table("Planes, edges and directed error", _GEOMETRY, overall),
        _table("By true range", _AVERAGES, ranges),
        _table("Change in REL when the input is changed", {name: (name, "+.2%") for name in CHANGES}, changes),
    ]
    return [table for table in made if len(table.rows[0]) > 2]


def _table(title: str, columns: Columns, groups: Sequence[tuple[str, Sequence[Mapping[str, float]]]]) -> Table:
    averaged = [means(scores) for _, scores in groups]
    names = [name for name in columns if any(name in row for row in averaged)]
    rows = [
        [label, str(len(scores)), *(format(row[name], columns[name][1]) if name in row else "-" for name in names)]
        for (label, scores), row in zip(groups, averaged, strict=True)
        if row.keys() & names
    ]
    return Table(title, [["", "frames", *(columns[name][0] for name in names)], *rows])
