"""The transforms that a bag records."""

from contextlib import suppress

from ntrans_ros.bags.bag import Bag
from ntrans_ros.bags.types import decode
from ntrans_ros.errors import NTransError
from ntrans_ros.stream.poses import MEMORY, TF_MESSAGE, Poses, tf_topics


def read_poses(bag: Bag, camera_topic: str, span: tuple[int, int]) -> Poses:
    """The whole bag's static transforms, and the moving ones around a span of its time."""
    topics = [topic for topic in bag.topics if topic.type == TF_MESSAGE]
    names = {topic.name for topic in topics}
    ranks = tf_topics(names, [camera_topic])
    others = names - ranks.keys()
    if not any(ranks.values()) and len({name.rpartition("/")[0] for name in others}) == 1:
        ranks |= dict.fromkeys(tf_topics(others, others), -1)  # a bag has no remapping, and there is only one robot
    poses = Poses()
    for static, times in ((True, (0, bag.end)), (False, (max(0, span[0] - MEMORY), span[1] + MEMORY))):
        chosen = [topic for topic in topics if topic.name in ranks and topic.name.endswith("_static") == static]
        for record in bag.records(chosen, *times):
            with suppress(NTransError):
                transforms = decode(record.data, TF_MESSAGE).transforms
                poses.add(transforms, record.time, static=static, rank=ranks[record.topic.name])
    return poses
