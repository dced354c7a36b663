"""Processing one bag, from its path to its results."""

import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress
from itertools import chain, islice, takewhile
from pathlib import Path

from rosbags.interfaces import QosDurability
from tqdm import tqdm

from ntrans_ros.bags.bag import Bag, Record, Topic
from ntrans_ros.bags.completing import Completing
from ntrans_ros.bags.destination import check_free_space, staged_results
from ntrans_ros.bags.discovery import Inputs, find_inputs
from ntrans_ros.bags.exports import Exports
from ntrans_ros.bags.job import PREFIX, Job, Summary
from ntrans_ros.bags.marks import FINGERPRINT
from ntrans_ros.bags.pump import Pump
from ntrans_ros.bags.reader import open_bag
from ntrans_ros.bags.realsense import with_sdk_calibration
from ntrans_ros.bags.transforms import read_poses
from ntrans_ros.bags.types import decode
from ntrans_ros.bags.writer import new_topic, write_bag
from ntrans_ros.errors import NTransError, UnusableStreamError
from ntrans_ros.geometry.limits import check_size
from ntrans_ros.messages.protocols import CAMERA_INFO, AnyDepth, AnyImage, CameraInfo
from ntrans_ros.messages.scans import decode_points
from ntrans_ros.messages.transports import decode_colour, decode_depth
from ntrans_ros.stream.intake import Capture
from ntrans_ros.stream.outputs import OUTPUTS
from ntrans_ros.stream.pairing import QUEUE_SIZE, Pairer

_PNG_BYTES_PER_PIXEL = 4
_COMPRESSED_SHARE = 0.5
_PAIRING_MEMORY = 2**29  # bytes of images that may wait for their partners
_SAMPLED_MESSAGES = 300
_VOTING_STEP = 3  # neighbouring frames show much the same


def process_bag(job: Job, *, progress: bool = False) -> Summary:
    """Write the job's results whole, or raise an error and leave none."""
    with ExitStack() as stack:
        target, frames, sheet = stack.enter_context(staged_results(job))
        bag = stack.enter_context(open_bag(job.source, scratch=target.parent.parent))
        if ours := sorted(topic.name for topic in bag.topics if topic.name.startswith(PREFIX)):
            raise NTransError(f"{bag.path} already has {ours[0]}: use the bag that it was made from")
        inputs, span = find_inputs(bag, job.inputs), _span(bag, job)
        pixels = _frame_pixels(bag, inputs)
        check_free_space(_room_needed(job, bag, inputs, span, pixels, target, frames))

        settings = with_sdk_calibration(job.settings, bag, str(inputs.rgb), str(inputs.depth))
        wanted = [name for name in job.outputs if OUTPUTS[name].type != CAMERA_INFO or inputs.rgb_info]
        outputs = {name: new_topic(PREFIX + name, OUTPUTS[name].type) for name in wanted}
        exports = Exports(job.source.resolve().stem, span, frames=frames, contact_sheet=sheet)
        completing = Completing(settings, outputs, read_poses(bag, str(inputs.rgb), span), exports)
        queue_size = min(max(QUEUE_SIZE, _PAIRING_MEMORY // (4 * pixels)), 300)
        infos = _info_at(bag, inputs.rgb_info, span[0]), _info_at(bag, inputs.depth_info, span[0])
        captures = _captures(bag, inputs, span, infos, slop=settings.slop, queue_size=queue_size)
        completing.settle_alignment(islice(captures, 0, _SAMPLED_MESSAGES, _VOTING_STEP))
        captures.close()
        summary = Summary(inputs, completing.device)
        if not inputs.rgb_info:
            summary.notes["no camera_info belongs to the colour topic, so none is written (see --rgb-info)"] = 1

        originals = [] if job.only_new else bag.topics
        custom_data = bag.custom_data | {FINGERPRINT: job.fingerprint()}
        topics = [*originals, *outputs.values()]
        with write_bag(
            target,
            topics,
            storage=bag.storage,
            version=bag.version,
            compress=job.compress,
            custom_data=custom_data,
            extras=() if job.only_new else bag.extras(),
        ) as write:
            pump = Pump(completing, write, summary, slop=settings.slop, queue_size=queue_size)
            pump.intake.set_colour_info(infos[0])
            pump.intake.set_depth_info(infos[1])
            read = originals or [topic for topic in bag.topics if topic.name in inputs]
            records = chain(_latched_before(bag, originals, span[0]), bag.records(read, *span))
            started = time.perf_counter()
            pump.run(_with_progress(records, span, bag.path, shown=progress), keep_originals=not job.only_new)
            _check_some_were_completed(summary, pump.intake.pairer.offset())
            completing.check_all_were_made()
        exports.finish()
        summary.seconds = time.perf_counter() - started
    return summary


def _span(bag: Bag, job: Job) -> tuple[int, int]:
    start = bag.start + round(job.start * 1e9)
    if start >= bag.end:
        raise NTransError(f"--start is {job.start:g} s, and {bag.path} lasts {(bag.end - bag.start) / 1e9:.3f} s")
    return start, bag.end if job.end is None else min(bag.end, bag.start + round(job.end * 1e9) + 1)


def _frame_pixels(bag: Bag, inputs: Inputs) -> int:
    """The colour image's pixels. Decoding a first image of each stream also finds those that cannot be used."""
    shape: tuple[int, ...] = ()
    for name, decoder in (
        (inputs.depth, decode_points if inputs.points else decode_depth),
        (inputs.rgb, decode_colour),
    ):
        fault = None
        for _, message in islice(bag.messages(name), _SAMPLED_MESSAGES):
            try:
                shape = decoder(message).shape
                break
            except UnusableStreamError as error:
                raise UnusableStreamError(f"{name}: {error}") from error
            except NTransError as error:
                fault = error
        else:
            raise NTransError(f"none of the first messages of {name} can be read: {fault}")
    check_size(f"the colour image in {inputs.rgb}", *shape[:2])
    return shape[0] * shape[1]


def _room_needed(
    job: Job, bag: Bag, inputs: Inputs, span: tuple[int, int], pixels: int, target: Path, frames: Path | None
) -> dict[Path, float]:
    share = (span[1] - span[0]) / (bag.end - bag.start)
    all_pixels = share * pixels * sum(topic.count for topic in bag.named(inputs.depth))
    new = all_pixels * sum(OUTPUTS[name].size(job.settings) for name in job.outputs)
    # The file's size says too little of a compressed bag, and the first messages' of one whose messages grow.
    sampled = sum(topic.count * len(record.data) for topic in bag.topics for record in islice(bag.records([topic]), 1))
    originals = 0 if job.only_new else share * max(bag.size, sampled)
    needs = {target.parent.parent: (originals + new) * (_COMPRESSED_SHARE if job.compress else 1)}
    return needs | ({frames.parent.parent: all_pixels * _PNG_BYTES_PER_PIXEL} if frames else {})


def _info_at(bag: Bag, name: str | None, start: int) -> CameraInfo | None:
    """The CameraInfo in force at the start; or else the first, since some are recorded just after their image."""
    info: CameraInfo | None = bag.first(name)
    for _, info in takewhile(lambda item: item[0] < start, bag.messages(name)):  # noqa: B007
        pass
    return info


def _captures(
    bag: Bag,
    inputs: Inputs,
    span: tuple[int, int],
    infos: tuple[CameraInfo | None, CameraInfo | None],
    *,
    slop: float,
    queue_size: int,
) -> Generator[Capture, None, None]:
    """The span's pairs, for a look at the first few."""
    pairs: list[tuple[AnyImage, AnyDepth]] = []
    pairer = Pairer(lambda *pair: pairs.append(pair), slop=slop, queue_size=queue_size)
    for record in islice(bag.records(bag.named(inputs.rgb) + bag.named(inputs.depth), *span), 4 * _SAMPLED_MESSAGES):
        with suppress(NTransError):
            image = decode(record.data, record.topic.type)
            (pairer.add_colour if record.topic.name == inputs.rgb else pairer.add_depth)(image)
        while pairs:
            yield Capture(*pairs.pop(0), *infos, received=record.time)


def _latched_before(bag: Bag, topics: list[Topic], start: int) -> Iterator[Record]:
    """What a player of the whole bag would still offer at the start, such as /tf_static."""
    latched = [
        topic
        for topic in topics
        if topic.name.endswith("tf_static") or any(qos.durability == QosDurability.TRANSIENT_LOCAL for qos in topic.qos)
    ]
    return (record._replace(time=start) for record in bag.records(latched, 0, start))


def _with_progress(records: Iterator[Record], span: tuple[int, int], path: Path, *, shown: bool) -> Iterator[Record]:
    layout = "{l_bar}{bar}| {remaining} left"
    with tqdm(
        total=span[1] - span[0], desc=path.name, bar_format=layout, leave=False, disable=not shown or None
    ) as bar:
        for record in records:
            bar.update(record.time - span[0] - bar.n)
            yield record


def _check_some_were_completed(summary: Summary, offset: float | None) -> None:
    if not summary.pairs:
        apart = f"the last depth is {offset:+.3f} s from the last colour" if offset is not None else "one has no image"
        raise NTransError(
            f"no stamps of {summary.inputs.rgb} and {summary.inputs.depth} match ({apart}): try -p slop:=SECONDS"
        )
    if not summary.completed:
        raise NTransError(f"every pair was {next(note for note in summary.notes if note.startswith('not completed'))}")
