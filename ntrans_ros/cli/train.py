"""`ntrans train`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ntrans_ros.cli.arguments import add_depth_scale


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("data", type=Path, nargs="+", metavar="DATA", help="a data set, or a folder of data sets")
    parser.add_argument("-o", "--out", type=Path, required=True, help="the run's folder")
    parser.add_argument("--config", type=Path, help="a YAML file of settings")
    parser.add_argument("--set", nargs="+", action="extend", default=[], metavar="NAME=VALUE", help="override settings")
    add_depth_scale(parser)


def run(options: Namespace) -> None:
    """Train, and say where the weights are."""
    from ntrans_ros.training.config import load_config
    from ntrans_ros.training.loop import train

    finished = train(options.data, options.out, load_config(options.config, options.set), options.depth_scale)
    print(f"the weights that validated best are in {finished.best}")
