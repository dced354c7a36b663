"""What several subcommands share."""

import sys
from argparse import Namespace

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


def report_faults(faults: list[str]) -> None:
    """End the command with a line for each fault, if there are any."""
    if faults:
        sys.stderr.writelines(f"ntrans: {fault}\n" for fault in faults[:-1])
        raise NTransError(faults[-1])
