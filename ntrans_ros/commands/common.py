"""What several subcommands share."""

import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from ntrans_ros.errors import NTransError
from ntrans_ros.pipeline.completer import Completer


def open_completer(options: Namespace) -> Completer:
    """The completer that the options ask for. Tells the user its device."""
    completer = Completer(options.device, weights=options.weights, threads=options.threads)
    print(completer.describe_device(), file=sys.stderr)
    return completer


def refuse_to_replace(paths: Iterable[Path], options: Namespace) -> None:
    """Stop before any work is done if an output exists, unless --overwrite was given."""
    for path in paths:
        if path.exists() and not options.overwrite:
            raise NTransError(f"{path} exists: choose another -o, or add --overwrite")
