import gzip
import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.convert.converter import LATCH, default_message
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from ntrans_ros.messages.images import image_fields

START, PERIOD = 1_700_000_000 * 10**9, 33_333_333
RGB, DEPTH, INFO = "/camera/color/image_raw", "/camera/aligned_depth_to_color/image_raw", "/camera/color/camera_info"


class Recorder:
    """Collects messages, and saves them with the library's own writers."""

    def __init__(self, ros=2):
        self.ros, self.items = ros, []
        self.types = get_typestore(Stores.ROS2_JAZZY if ros == 2 else Stores.ROS1_NOETIC)

    def message(self, kind, stamp=None, frame="colour", **fields):
        message = default_message(self.types, kind if "/" in kind else f"sensor_msgs/msg/{kind}")
        if stamp is not None:
            message.header.frame_id = frame
            message.header.stamp.sec, message.header.stamp.nanosec = divmod(START + stamp, 10**9)
        vars(message).update(fields)
        return message

    def add(self, topic, time, message):
        serialise = self.types.serialize_cdr if self.ros == 2 else self.types.serialize_ros1
        self.items.append([topic, message.__msgtype__, START + time, bytes(serialise(message, message.__msgtype__))])

    def image(self, topic, stamp, pixels, transport="", frame="colour", delay=0):
        fields = image_fields(pixels)
        if transport:
            name, bgr = fields["encoding"], pixels[..., ::-1] if pixels.ndim == 3 else pixels
            png = cv2.imencode(".png", bgr)[1].tobytes()
            head = struct.pack("<IIBII", fields["height"], fields["width"], 0, fields["step"], len(name))
            codec, data = {
                "/compressed": (f"{name}; png compressed", png),
                "/compressedDepth": (f"{name}; compressedDepth png", bytes(12) + png),
                "/zstd": ("zstd", head + name.encode() + gzip.compress(pixels.tobytes())),
            }[transport]
            fields = {"format": codec, "data": np.frombuffer(data, np.uint8)}
        message = self.message("CompressedImage" if transport else "Image", stamp, frame, **fields)
        self.add(topic + transport, stamp + delay, message)

    def info(self, topic, stamp, shape, focal=130.0, frame="colour"):
        matrix = np.array([focal, 0, shape[1] / 2, 0, focal, shape[0] / 2, 0, 0, 1])
        fields = {"height": shape[0], "width": shape[1], "k" if self.ros == 2 else "K": matrix}
        self.add(topic, stamp, self.message("CameraInfo", stamp, frame, **fields))

    def transform(self, parent, child, x=0.0, *, topic="/tf_static", stamp=0, time=None, optical=False):
        link = self.message("geometry_msgs/msg/TransformStamped", stamp, parent, child_frame_id=child)
        link.transform.translation.x, link.transform.rotation.w = x, 1.0
        if optical:
            vars(link.transform.rotation).update(x=-0.5, y=0.5, z=-0.5, w=0.5)
        self.add(topic, stamp if time is None else time, self.message("tf2_msgs/msg/TFMessage", transforms=[link]))

    def camera(self, frames, transports=("", ""), colour_delay=0):
        for number, (rgb, depth) in enumerate(frames):
            self.image(RGB, number * PERIOD, rgb, transports[0], delay=colour_delay)
            self.image(DEPTH, number * PERIOD + 2_000_000, depth, transports[1])
            self.info(INFO, number * PERIOD + 3_000_000, rgb.shape)
        return self

    def save(self, path, storage="SQLITE3", compression="NONE", version=8, part=slice(None)):
        if self.ros == 1:
            writer = rosbag1.Writer(path)
            if compression != "NONE":
                writer.set_compression(writer.CompressionFormat[compression])
        else:
            writer = rosbag2.Writer(path, version=version, storage_plugin=rosbag2.StoragePlugin[storage])
            writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
        with writer:
            connections = {}
            for topic, kind, time, data in sorted(self.items, key=lambda item: item[2])[part]:
                latch = {"latching": 1} if self.ros == 1 else {"offered_qos_profiles": LATCH}
                if topic not in connections:
                    options = latch if topic == "/tf_static" else {}
                    connections[topic] = writer.add_connection(topic, kind, typestore=self.types, **options)
                writer.write(connections[topic], time, data)
        return path


@pytest.fixture
def recorder():
    Recorder.topics, Recorder.period = SimpleNamespace(rgb=RGB, depth=DEPTH, info=INFO), PERIOD
    return Recorder


@pytest.fixture
def frames(small):
    """Five different frames."""
    return [tuple(np.roll(image, 7 * number, axis=1) for image in small) for number in range(5)]


@pytest.fixture
def streamed(completer):
    """What the Python API gives for consecutive frames."""

    def run(frames, **options):
        stream = completer.stream()
        return [stream.complete(*frame, stamp=number * PERIOD / 1e9, **options) for number, frame in enumerate(frames)]

    return run


@pytest.fixture
def bag(recorder, frames, tmp_path):
    return recorder().camera(frames).save(tmp_path / "in")


@pytest.fixture(scope="session")
def contents():
    """Reads a bag with the library alone: its records, connections, and decoded messages or pixels by topic."""

    def read(path):
        with AnyReader([path]) as reader:
            records = [(each.topic, time, bytes(data)) for each, time, data in reader.messages()]
            connections, types = {each.topic: each for each in reader.connections}, reader.typestore

        def messages(topic):
            kind = connections[topic].msgtype
            return [types.deserialize_cdr(data, kind) for name, _, data in records if name == topic]

        def pixels(topic="/ntrans/depth"):
            kinds = {"32FC1": "f4", "16UC1": "u2", "rgb8": "3u1"}
            return [np.ndarray((m.height, m.width), kinds[m.encoding], m.data) for m in messages(topic)]

        return SimpleNamespace(records=records, connections=connections, messages=messages, pixels=pixels)

    return read


@pytest.fixture
def process(ntrans, contents, tmp_path):
    """Runs `ntrans bag`, which must succeed. Returns the new bag's contents, with what was printed."""

    def run(source, *options, out="out"):
        status, printed, errors = ntrans("bag", source, tmp_path / out, "--device", "cpu", *options)
        assert status == 0, errors
        result = contents(tmp_path / out)
        result.printed = printed
        return result

    return run
