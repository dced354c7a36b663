"""`ntrans train`."""

from argparse import Namespace

from ntrans_ros.training.config import load_config
from ntrans_ros.training.loop import train


def run(options: Namespace) -> None:
    """Train, and say where the weights are."""
    finished = train(options.data, options.out, load_config(options.config, options.set))
    print(f"the weights that validated best are in {finished.best}")
