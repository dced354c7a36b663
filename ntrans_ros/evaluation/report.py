"""A report in one HTML file, with its plots and pictures inside it."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from ntrans_ros.evaluation.accuracy import FrameScore, Scored
from ntrans_ros.evaluation.tables import by_method, by_range, means, tables
from ntrans_ros.products.pictures import against_truth

_WORST = 20


@dataclass
class Section:
    """One data set's scores, and pictures of the first method's worst frames by REL."""

    title: str
    pictured: bool
    frames: list[FrameScore] = field(default_factory=list)
    worst: list[tuple[FrameScore, str]] = field(default_factory=list)

    def add(self, scored: Scored) -> None:
        """Take a frame's score."""
        score, case, depth = scored
        self.frames.append(score)
        if not self.pictured or score.method != self.frames[0].method or "rel" not in score.scores:
            return
        if len(self.worst) < _WORST or score.scores["rel"] > self.worst[-1][0].scores["rel"]:
            picture = against_truth(case.rgb, case.raw, depth, case.truth)
            self.worst.append((score, _embedded("jpeg", cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes())))
            self.worst = sorted(self.worst, key=lambda item: -item[0].scores["rel"])[:_WORST]


def html_report(sections: Sequence[Section], protocol: str) -> str:
    """The page. Names of files and methods are escaped."""
    pages = Environment(loader=PackageLoader("ntrans_ros.evaluation", "."), autoescape=True)
    parts = [(section, tables(section.frames), _plots(section.frames)) for section in sections]
    return pages.get_template("report.html").render(parts=parts, protocol=protocol)


def _plots(frames: Sequence[FrameScore]) -> str | None:
    if not (frames := [frame for frame in frames if "rel" in frame.scores]):
        return None
    figure = Figure(figsize=(13, 3.6), layout="constrained")
    rel, rmse, spread = (figure.add_subplot(1, 3, place) for place in (1, 2, 3))
    for own in by_method(frames).values():
        ranges = {start + 0.5: means(scores) for start, scores in by_range(own).items()}
        rel.plot(list(ranges), [100 * scores["rel"] for scores in ranges.values()], marker=".")
        rmse.plot(list(ranges), [scores["rmse"] for scores in ranges.values()], marker=".")
        spread.step(
            sorted(100 * frame.scores["rel"] for frame in own),
            100 * np.arange(1, len(own) + 1) / len(own),
            where="post",
        )
    rel.set(xlabel="true range, m", ylabel="REL, %", ylim=0)
    rmse.set(xlabel="true range, m", ylabel="RMSE, m", ylim=0)
    spread.set(xlabel="a frame's REL, %", ylabel="frames at or below it, %")
    spread.legend(spread.lines, [name.replace("$", r"\$") for name in by_method(frames)])  # $ would start a formula
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=100)
    return _embedded("png", image.getvalue())


def _embedded(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
