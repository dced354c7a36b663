"""Scoring the costmap on the obstacle course, beside the raw cloud."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ntrans_ros.evaluation.raw_cloud import RawCloudMap
from ntrans_ros.evaluation.tables import Table
from ntrans_ros.inference.completer import Completer
from ntrans_ros.products.costmap.grid import RESOLUTION
from ntrans_ros.products.costmap.mapper import Mapper
from ntrans_ros.products.costmap.survey import Costmap
from ntrans_ros.products.thresholds import Thresholds
from ntrans_ros.scenes.course.episode import Check
from ntrans_ros.scenes.course.filming import Take, film
from ntrans_ros.scenes.course.scenes import SCENES, draw_episode

FIRST_SEED = 2000
"""The mapper was tuned on lower seeds."""


class Drive(NamedTuple):
    """One episode's outcome. Both mappings are by method."""

    scene: str
    seed: int
    passed: dict[str, bool]
    last_maps: dict[str, Costmap]
    last_take: Take


def drive(scene: str, seed: int, completer: Completer) -> Drive:
    """Map one variation of a scene with the default thresholds, and with the raw cloud."""
    episode, stream, mapper, baseline = draw_episode(scene, seed), completer.stream(), Mapper(), RawCloudMap()
    maps: dict[str, list[tuple[float, Costmap]]] = {"ntrans": [], "raw cloud": []}
    for take in film(episode, seed):
        pose = take.odometry.after(take.mount)
        completion = stream.complete(take.rgb, take.raw, stamp=take.seconds, camera=take.camera, pose=pose.matrix())
        survey = mapper.update(
            completion, take.camera, Thresholds(), seconds=take.seconds, mount=take.mount, odometry=take.odometry
        )
        maps["ntrans"].append((take.seconds, survey.costmap))
        maps["raw cloud"].append((take.seconds, baseline.update(take.raw, take.camera, pose)))
    passed = {method: all(holds(check, own) for check in episode.checks) for method, own in maps.items()}
    return Drive(scene, seed, passed, {method: own[-1][1] for method, own in maps.items()}, take)


def drive_course(variations: int, completer: Completer) -> Iterator[Drive]:
    """Each scene in this many variations."""
    episodes = [(scene, FIRST_SEED + number) for scene in SCENES for number in range(variations)]
    for scene, seed in tqdm(episodes, desc="obstacle course", leave=False, disable=None):
        yield drive(scene, seed, completer)


def holds(check: Check, maps: Iterable[tuple[float, Costmap]]) -> bool:
    """Whether the maps, each with its time, meet a check."""
    x, y = (np.arange(low + RESOLUTION / 2, high, RESOLUTION / 2) for low, high in (check.x, check.y))
    places = np.stack(np.meshgrid(x, y)).reshape(2, -1)
    for seconds, costmap in maps:
        if check.period[0] <= seconds <= check.period[1]:
            costs = costmap.at(places)
            lowest = costs.min() if check.everywhere else costs.max()
            if lowest < check.costs[0] or costs.max() > check.costs[1]:
                return False
    return True


def course_table(outcomes: Mapping[str, Sequence[Mapping[str, bool]]]) -> Table:
    """From each scene's variations, and whether each method passed them."""
    methods = list(next(iter(outcomes.values()))[0])
    rows = [
        [scene, *(f"{sum(passed[method] for passed in own)}/{len(own)}" for method in methods)]
        for scene, own in outcomes.items()
    ]
    return Table("Variations of the obstacle course that are mapped rightly", [["", *methods], *rows])
