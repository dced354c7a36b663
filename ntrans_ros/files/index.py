"""A data set's frames.csv, also as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.camera import Camera, as_camera

INDEX = "frames.csv"
_INTRINSICS = ("fx", "fy", "cx", "cy")
_FORMULA_STARTS = ("=", "+", "-", "@")


class Row(NamedTuple):
    """What the index says of one frame."""

    source: str = ""
    scene: str = ""
    camera: Camera | None = None


def read_index(path: Path, names: Sequence[str]) -> dict[str, Row]:
    """The rows of the frames that have one.

    Args:
        path: The index. If it does not exist, there are no rows.
        names: The stems of all the colour files. An id may lack their leading zeros.

    Raises:
        NTransError: A row is malformed, contradicts another, or seems meant for a frame that it does not name.
    """
    if not path.exists():
        return {}
    by_number: dict[str, list[str]] = {}
    for name in names:
        by_number.setdefault(_without_zeros(name), []).append(name)
    rows: dict[str, Row] = {}
    strays = []
    for cells in _read_cells(path):
        found = by_number.get(_without_zeros(cells["id"]), [])
        found = [cells["id"]] if cells["id"] in found else found
        source, scene = (cells.get(name, "").replace("\N{NO-BREAK SPACE}", " ") for name in ("source", "scene"))
        row = Row(source, scene, _camera(path, cells))
        if len(found) != 1:
            strays.append(cells["id"])
        elif rows.setdefault(found[0], row) != row:
            raise NTransError(f"{path} has two different rows for the frame {found[0]}")
    # A row may outlive its frame. But a spreadsheet also rounds long numbers, and then their frames lose their rows.
    strays = [stray for stray in strays if not rows or re.fullmatch(r"\d[\d.,]*(E\+\d+)?", stray, re.IGNORECASE)]
    if strays and (unlisted := [name for name in names if name not in rows]):
        raise NTransError(
            f"{path} has a row for {strays[0]!r}, which is no frame, and none for {unlisted[0]!r}: "
            "an id must be a colour file's name without its extension"
        )
    return rows


def write_index(path: Path, rows: Iterable[tuple[str, Row]]) -> None:
    """Write frames' names and rows. Text that a spreadsheet would run as a formula gets an apostrophe."""
    with path.open("w", newline="", encoding="utf-8", errors="replace") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "source", "scene", *_INTRINSICS])
        for name, (source, scene, camera) in rows:
            texts = [f"'{text}" if text.startswith(_FORMULA_STARTS) else text for text in (name, source, scene)]
            writer.writerow([*texts, *(getattr(camera, term) if camera else "" for term in _INTRINSICS)])


def _read_cells(path: Path) -> Iterator[dict[str, str]]:
    """The header is the first line with an id column, so titles and a `sep=` line above it are passed over."""
    lines = io.StringIO(path.read_text(encoding="utf-8-sig", errors="replace"))
    try:
        header, delimiter = _find_header(path, lines)
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
            if any(map(str.strip, row[len(header) :])):
                raise NTransError(f"{path} has more cells than columns in the row of {row[0]!r}")
            cells = dict(zip(header, map(_text, row), strict=False))
            if cells.get("id") and cells["id"].lower() != "id":
                yield cells
    except csv.Error as error:
        raise NTransError(f"cannot read {path}: {error}") from error


def _find_header(path: Path, lines: Iterator[str]) -> tuple[list[str], str]:
    for line in lines:
        delimiter = max(",;\t|", key=line.count)
        header = [name.strip().lower() for name in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
        if "id" in header:
            return header, delimiter
    raise NTransError(f"{path} must be UTF-8 text with a header that has an id column")


def _text(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def _without_zeros(name: str) -> str:
    """A name as a spreadsheet leaves it: 007 becomes 7, and 12.50 becomes 12.5."""
    number = re.fullmatch(r"0*(\d+)(?:[.,](\d*?)0*)?", name)
    return f"{number[1]}.{number[2] or ''}" if number else name


def _camera(path: Path, cells: dict[str, str]) -> Camera | None:
    values = [cells.get(name, "") for name in _INTRINSICS]
    try:
        return as_camera(tuple(map(_number, values))) if any(values) else None
    except ValueError as error:
        raise NTransError(f"{path} has bad intrinsics {values} for the frame {cells['id']}: {error}") from error


def _number(text: str) -> float:
    """The last point or comma is the decimal mark, and what stands before it groups thousands."""
    if re.fullmatch(r"[1-9][.,]\d{3}", text):
        raise ValueError(f"{text} may be thousands or a fraction, so write it without grouping")
    return float(re.sub(r"[\s']|[.,](?=\d{3}[.,])", "", text).replace(",", "."))
