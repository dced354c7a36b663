"""What a training run keeps on disk, so that it can go on after a kill."""

import json
import math
from pathlib import Path

from ntrans_ros.errors import NTransError
from ntrans_ros.model.network import NTransNet
from ntrans_ros.model.weights import save_weights
from ntrans_ros.training.curves import draw_curves

Record = dict[str, float]


class RunFolder:
    """last.safetensors, best.safetensors, curves.png, and history.json with one record for each checkpoint."""

    def __init__(self, path: Path) -> None:
        self.last, self.best = path / "last.safetensors", path / "best.safetensors"
        self._history_file = path / "history.json"
        path.mkdir(parents=True, exist_ok=True)
        try:
            self.history: list[Record] = (
                json.loads(self._history_file.read_text()) if self._history_file.exists() else []
            )
        except ValueError as error:
            raise NTransError(f"{self._history_file} is damaged ({error})") from error
        if not self.history and self.best.exists():
            raise NTransError(f"{self.best} exists but is not from a run in this folder: choose another folder")

    @property
    def minutes_done(self) -> float:
        """The training time up to the last checkpoint."""
        return self.history[-1]["minutes"] if self.history else 0.0

    @property
    def steps_done(self) -> int:
        """The steps taken in this run up to the last checkpoint."""
        return int(self.history[-1]["steps"] - self.history[0]["steps"]) if self.history else 0

    def save(self, network: NTransNet, record: Record) -> None:
        """Add a checkpoint. It is also the best if no earlier one validated better."""
        save_weights(network, self.last, steps=int(record["steps"]))
        self.history.append(record)
        unfinished = self._history_file.with_suffix(".part")
        unfinished.write_text(json.dumps(self.history, indent=1))
        unfinished.replace(self._history_file)
        if min(self.history, key=_badness) is record:
            save_weights(network, self.best, steps=int(record["steps"]))
        draw_curves(self.history, self.best.with_name("curves.png"))


def _badness(record: Record) -> tuple[float, float]:
    # A product weighs a share gained on any task equally. Colour alone only breaks a tie.
    return record["sparse_rmse"] * record["holes_rel"] * record.get("repair_rel", math.inf), record["colour_only_rel"]
