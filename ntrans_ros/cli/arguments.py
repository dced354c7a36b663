"""Options that several subcommands take."""

import math
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from ntrans_ros.inference.options import DEFAULT_THREADS, Options


def add_weights(parser: ArgumentParser) -> None:
    """Declare --weights."""
    parser.add_argument("--weights", type=Path, help="a weights file (default: the shipped one)")


def add_completer_options(parser: ArgumentParser) -> None:
    """Declare what `open_completer` reads."""
    add_weights(parser)
    parser.add_argument("--device", default="auto", help="auto (default), cpu, cuda or cuda:N")
    parser.add_argument("--threads", type=int, default=DEFAULT_THREADS, help="CPU threads (default: %(default)s)")
    add_repair_options(parser)
    parser.set_defaults(keep_measured=Options.keep_measured, max_relative_uncertainty=Options.max_relative_uncertainty)


def add_repair_options(parser: ArgumentParser) -> None:
    """Declare --keep-measured and --max-relative-uncertainty, which are None unless they are given."""
    parser.add_argument(
        "--keep-measured", action="store_true", default=None, help="pass the sensor's readings through unchanged"
    )
    parser.add_argument(
        "--max-relative-uncertainty",
        type=float,
        metavar="SHARE",
        help=f"depth is trusted where sigma is under this share of it (default: {Options.max_relative_uncertainty})",
    )


def add_depth_scale(parser: ArgumentParser) -> None:
    """Declare --depth-scale, which is None unless it is given."""
    parser.add_argument(
        "--depth-scale",
        type=positive_number,
        metavar="UNITS",
        help="depth units in a metre (default: the layout's own, or 1000 for integers and 1 for floats)",
    )


def positive_number(text: str) -> float:
    """Parse a finite number above zero."""
    if not 0 < float(text) < math.inf:
        raise ArgumentTypeError(f"must be positive, not {text}")
    return float(text)


def size(text: str) -> tuple[int, int]:
    """Parse WIDTHxHEIGHT."""
    width, _, height = text.lower().partition("x")
    if not (width.isdecimal() and height.isdecimal()):
        raise ArgumentTypeError(f"a size looks like 640x480, not {text!r}")
    return int(width), int(height)
