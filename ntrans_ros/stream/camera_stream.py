"""The stages that one camera's frames go through. The node and the bags only schedule them."""

from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from ntrans_ros.errors import NTransError
from ntrans_ros.inference.completer import Completer
from ntrans_ros.inference.completion import Completion
from ntrans_ros.inference.video import Video
from ntrans_ros.messages.images import View, plain_view
from ntrans_ros.messages.protocols import Builder, Message, as_cloud
from ntrans_ros.stream.alignment import Alignment
from ntrans_ros.stream.frames import Frame, read_frame
from ntrans_ros.stream.intake import Capture
from ntrans_ros.stream.lidar import with_scan
from ntrans_ros.stream.navigator import Navigator
from ntrans_ros.stream.outputs import OUTPUTS, Group, Result
from ntrans_ros.stream.poses import Poses
from ntrans_ros.stream.settings import Settings


def completer_for(settings: Settings, *, threads: int) -> Completer:
    """The completer that the settings ask for."""
    return Completer(settings.device, weights=settings.weights, threads=threads, **vars(settings.completer_options()))


class CameraStream:
    """Owns all that is remembered between one camera's frames. `process` shows the stages in order.

    `read`, `infer` and `output` may run on any number of threads. Each of the two updates takes frames one at a time
    and in order, though some may be missing. They are separate so that images never wait for a late transform.
    """

    def __init__(self, completer: Completer, builder: Builder, poses: Poses, view: View = plain_view) -> None:
        self._completer, self._builder, self._poses, self._view = completer, builder, poses, view
        self.alignment = Alignment(poses)
        self._video, self._video_basis = Video(completer), tuple[object, ...]()
        self._navigator = Navigator()

    def process(self, capture: Capture, settings: Settings, wanted: Container[str]) -> dict[str, Message]:
        """One capture's messages, by topic.

        Args:
            capture: The images. With a mask, it gives only the `removed/` topics.
            settings: They may differ from one frame to the next.
            wanted: Names in OUTPUTS.

        Raises:
            NTransError: If the capture cannot be used, or an output cannot be made.
        """
        frame = self.read(capture, settings)
        (completion,) = self.infer([frame])
        result = self.update(frame, completion)
        if self.due(result, wanted, Group.NAVIGATION):
            result = self.update_navigation(result, wanted)
        return {name: self.output(result, name) for name in self.due(result, wanted)}

    def read(self, capture: Capture, settings: Settings) -> Frame:
        """Decode the images, and register the depth image or project the cloud into the colour's view."""
        frame = read_frame(capture, settings, self._poses, self.alignment, self._view)
        return with_scan(frame, cloud) if (cloud := as_cloud(capture.depth)) else frame

    def infer(self, frames: Sequence[Frame], batch: int = 1) -> list[Completion]:
        """Complete each frame alone, with no memory. A `batch` over 1 takes up to that many frames, without masks."""
        completions = []
        for (_, options), alike in groupby(frames, lambda frame: (frame.rgb.shape, frame.settings.completer_options())):
            completer = self._completer.with_options(options)
            if batch == 1:
                completions += [completer.complete(frame.rgb, frame.metres, remove=frame.mask) for frame in alike]
                continue
            pairs = [(frame.rgb, frame.metres) for frame in alike]
            # A GPU keeps one graph for each shape, so a short batch is filled up.
            completions += completer.complete_batch(pairs + pairs[-1:] * (batch - len(pairs)))[: len(pairs)]
        return completions

    def update(self, frame: Frame, completion: Completion) -> Result:
        """Steady the frame's depth. A frame with a mask repeats an earlier one out of turn, so it is left alone."""
        if frame.mask is not None:
            return Result(frame, completion)
        settings = frame.settings
        basis = (frame.capture.epoch, settings.steady, settings.odom_frame, settings.depth_scale, settings.depth_pose)
        if basis != self._video_basis:
            self._video.reset()
            self._video_basis = basis
        if not settings.steady:
            return Result(frame, completion)
        pose = None
        with suppress(NTransError):  # without intrinsics or a pose, the pictures give the motion
            completion = replace(completion, camera=frame.camera)
            pose = frame.pose_in(settings.odom_frame, wait=False).matrix()
        return Result(frame, self._video.steady(frame.rgb, completion, stamp=frame.seconds, pose=pose))

    def update_navigation(self, result: Result, wanted: Container[str]) -> Result:
        """Map the frame, and add what the navigation outputs are made from. It is called only while one is due."""
        return self._navigator.update(result, for_costmap="costmap" in wanted)

    def forget_obstacles(self) -> None:
        """Start the costmap afresh. Any thread may call it."""
        self._navigator = Navigator()

    def due(self, result: Result, wanted: Container[str], group: Group | None = None) -> list[str]:
        """The wanted outputs that this result has, of one group or of all."""
        return [
            name
            for name, output in OUTPUTS.items()
            if name in wanted and group in (None, output.group) and output.exists_for(result)
        ]

    def output(self, result: Result, name: str) -> Message:
        """The message of an output that is due."""
        return OUTPUTS[name].make(result, self._builder)
