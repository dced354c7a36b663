"""A picture of a run's losses and validation scores."""

from pathlib import Path

from matplotlib.figure import Figure


def draw_curves(history: list[dict[str, float]], path: Path) -> None:
    """One panel for each quantity, against steps."""
    names = [
        name
        for name in dict.fromkeys(name for record in history for name in record)
        if name not in ("steps", "minutes")
    ]
    figure = Figure(figsize=(16, 10), layout="constrained")
    for place, name in enumerate(names, start=1):
        records = [record for record in history if name in record]
        panel = figure.add_subplot(len(names) // 5 + 1, 5, place, title=name, xlabel="steps")
        panel.plot([record["steps"] for record in records], [record[name] for record in records], marker=".")
    figure.savefig(path)
