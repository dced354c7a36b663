"""The stream's stages for a bag's pairs: a fault of one frame is noted, and a fault of the whole stream stops."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from ntrans_ros.bags.bag import Record, Topic
from ntrans_ros.bags.exports import Exports
from ntrans_ros.bags.types import BagMessages, encode
from ntrans_ros.errors import NTransError, UnusableStreamError
from ntrans_ros.inference.completion import Completion
from ntrans_ros.stream.camera_stream import CameraStream, completer_for
from ntrans_ros.stream.frames import Frame
from ntrans_ros.stream.intake import Capture
from ntrans_ros.stream.outputs import Group, Result
from ntrans_ros.stream.poses import PoseGapError, Poses
from ntrans_ros.stream.settings import Settings

BATCH = {"cpu": 1, "cuda": 8}


@dataclass(eq=False)
class Pair:
    """A capture on its way through the stages, each of which fills in more. `time` is its place in the bag."""

    number: int
    time: int
    capture: Capture
    inferred: tuple[Frame, Completion] | None = None
    result: Result | None = None
    records: list[Record] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    left_out: set[str] = field(default_factory=set)

    def fail(self, error: NTransError) -> None:
        """Note why this pair gives nothing, or raise the error if no other would either."""
        if isinstance(error, UnusableStreamError):
            raise error
        self.notes.append(f"{'not completed' if self.capture.mask is None else 'mask not used'}: {error}")


class Completing:
    """`infer` and `make_outputs` run on any thread, and `update` on one, in order."""

    def __init__(self, settings: Settings, outputs: Mapping[str, Topic], poses: Poses, exports: Exports) -> None:
        completer = completer_for(settings, threads=1)
        self._stream = CameraStream(completer, BagMessages(), poses)
        self._settings, self._outputs, self.exports = settings, outputs, exports
        self._made: set[str] = set()
        self._gaps: dict[str, str] = {}
        self.device = completer.device
        self.workers, self.batch = settings.threads, BATCH[self.device.partition(":")[0]]

    def settle_alignment(self, captures: Iterable[Capture]) -> None:
        """Where only the pictures can tell whether depth is aligned, let these decide for the whole bag."""
        for capture in captures:
            with suppress(NTransError):
                self._stream.read(capture, self._settings)
            if self._stream.alignment.is_settled():
                break
        self._stream.alignment.close_vote()

    def check_all_were_made(self) -> None:
        """Refuse a result in which gaps in TF have left a topic with no message at all."""
        for name in self._gaps.keys() - self._made:
            raise NTransError(self._gaps[name])

    def infer(self, pairs: Sequence[Pair]) -> None:
        """Read and complete a batch of pairs, or one pair with its mask."""
        frames = {}
        for pair in pairs:
            try:
                frames[pair] = self._stream.read(pair.capture, self._settings)
            except NTransError as error:
                pair.fail(error)
        try:
            completions = self._stream.infer(list(frames.values()), self.batch if pairs[0].capture.mask is None else 1)
        except NTransError as error:
            for pair in frames:
                pair.fail(error)
            return
        for (pair, frame), completion in zip(frames.items(), completions, strict=True):
            pair.inferred = frame, completion

    def update(self, pair: Pair) -> None:
        """Give the pair its result."""
        if pair.inferred is None:
            return
        pair.result = self._stream.update(*pair.inferred)
        if names := self._stream.due(pair.result, self._outputs, Group.NAVIGATION):
            try:
                pair.result = self._stream.update_navigation(pair.result, names)
            except NTransError as error:
                self._leave_out(pair, names, error)
            if "costmap" in names and pair.result.odometry_warning:
                pair.notes.append(pair.result.odometry_warning)

    def make_outputs(self, pair: Pair) -> None:
        """Give the pair its records, and export it."""
        if (result := pair.result) is None:
            return
        for name in self._stream.due(result, self._outputs.keys() - pair.left_out):
            try:
                pair.records.append(Record(self._outputs[name], pair.time, encode(self._stream.output(result, name))))
                self._made.add(name)
            except NTransError as error:
                self._leave_out(pair, [name], error)
        if pair.capture.mask is not None:
            return
        pair.notes += filter(None, [result.blindness, result.frame.warning])
        self.exports.add(pair.number, pair.time, result)

    def _leave_out(self, pair: Pair, names: list[str], error: NTransError) -> None:
        """Only a gap in TF passes, as at the ends of most recordings."""
        note = f"cannot make {', '.join(names)}: {error}"
        if not isinstance(error, PoseGapError):
            raise UnusableStreamError(note) from error
        pair.notes.append(note)
        pair.left_out.update(names)
        self._gaps |= dict.fromkeys(names, note)
