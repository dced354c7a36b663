"""The fixed transforms that a bag records."""

from contextlib import suppress

from ntrans_ros.bags.bag import Bag
from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.pose import IDENTITY, Pose
from ntrans_ros.stream.intake import Capture
from ntrans_ros.stream.poses import NoPoseError


class StaticTransforms:
    """Every tf_static topic of the whole bag. As in TF, a frame's last transform stands."""

    def __init__(self, bag: Bag) -> None:
        self._parents: dict[str, tuple[str, Pose]] = {}
        for topic in bag.topics:
            if topic.name.endswith("tf_static") and topic.type == "tf2_msgs/msg/TFMessage":
                for link in (link for _, message in bag.messages(topic.name) for link in message.transforms):
                    with suppress(NTransError):  # TF ignores an invalid transform too
                        pose = Pose.from_transform(link.transform)
                        self._parents[link.child_frame_id.lstrip("/")] = link.header.frame_id.lstrip("/"), pose

    def find(self, parent: str, child: str, capture: Capture, *, wait: bool = True) -> Pose:
        """The child's pose in the parent."""
        of_parent, of_child = self._in_ancestors(parent), self._in_ancestors(child)
        shared = next((frame for frame in of_child if frame in of_parent), None)
        if shared is None:
            raise NoPoseError(f"TF does not link {parent!r} to {child!r}")
        return of_parent[shared].inverse().after(of_child[shared])

    def _in_ancestors(self, frame: str) -> dict[str, Pose]:
        frame, pose, poses = frame.lstrip("/"), IDENTITY, {}
        while frame not in poses:
            poses[frame] = pose
            frame, step = self._parents.get(frame, (frame, IDENTITY))
            pose = step.after(pose)
        return poses
