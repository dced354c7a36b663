"""What several subcommands share."""

import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from ntrans_ros.errors import NTransError
from ntrans_ros.inference.completer import Completer


def open_completer(options: Namespace) -> Completer:
    """The completer that the options ask for. Tells the user its device."""
    completer = Completer(
        options.device,
        weights=options.weights,
        threads=options.threads,
        keep_measured=options.keep_measured,
        max_relative_uncertainty=options.max_relative_uncertainty,
    )
    print(completer.describe_device(), file=sys.stderr)
    return completer


def refuse_to_replace(paths: Iterable[Path], options: Namespace) -> None:
    """Stop before any work is done if an output exists, unless --overwrite was given."""
    for path in paths:
        if path.exists() and not options.overwrite:
            raise NTransError(f"{path} exists: choose another name, or add --overwrite")


def report_faults(faults: list[str]) -> None:
    """End the command with a line for each fault, if there are any."""
    if faults:
        sys.stderr.writelines(f"ntrans: {fault}\n" for fault in faults[:-1])
        raise NTransError(faults[-1])
