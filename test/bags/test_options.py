import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from ntrans_ros import NTransError
from ntrans_ros.bags import completing
from ntrans_ros.bags.parameters import load_settings
from ntrans_ros.files.folders import list_data_set
from ntrans_ros.files.images import read_colour, read_depth
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.depth import to_metres, to_uint16
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.geometry.registration import register
from ntrans_ros.stream.outputs import TOPICS
from ntrans_ros.stream.settings import Settings


def test_a_bag_and_python_agree(bag, frames, process, completer, streamed):
    assert_allclose(process(bag).pixels(), [result.depth for result in streamed(frames)], rtol=1e-5)
    alone = process(bag, "-p", "steady:=false", out="alone").pixels()
    assert_allclose(alone, [completer.complete(*frame).depth for frame in frames], rtol=1e-5)


def test_threads_do_not_change_a_byte_and_batches_nothing_that_counts(bag, process, monkeypatch):
    first = process(bag, "--threads", "1")
    assert process(bag, "--threads", "3", out="again").records == first.records
    monkeypatch.setitem(completing.BATCH, "cpu", 3)  # the GPU's way, with a short last batch
    batched = process(bag, out="batched")
    assert [record[:2] for record in batched.records] == [record[:2] for record in first.records]
    assert_allclose(batched.pixels(), first.pixels(), rtol=1e-4)


def test_no_pair_is_lost_when_colour_is_recorded_a_second_late(recorder, small, process, tmp_path):
    out = process(recorder().camera([small] * 40, colour_delay=10**9).save(tmp_path / "in"), "--only-new")
    stamps = [[m.header.stamp for m in out.messages(f"/ntrans/{name}")] for name in ("depth", "camera_info")]
    assert len({(stamp.sec, stamp.nanosec) for stamp in stamps[0]}) == 40
    assert stamps[0] == stamps[1]
    assert all(topic.startswith("/ntrans/") for topic in out.connections)
    assert "unpaired" not in out.printed


def test_unregistered_depth_is_registered_from_tf_static(recorder, small, process, refused, completer, tmp_path):
    recording = recorder()
    for name, pixels, focal in zip(("rgb", "depth"), small, (130.0, 110.0), strict=True):
        recording.image(f"/{name}/image", 0, pixels, frame=name)
        recording.info(f"/{name}/camera_info", 1, pixels.shape, focal, frame=name)
    assert "TF does not link them" in refused("bag", recording.save(tmp_path / "no_tf"), tmp_path / "out")
    recording.transform("base", "rgb", 0.01)
    recording.transform("base", "depth", 0.06)
    cameras = (Camera(focal, focal, 80, 60) for focal in (110, 130))
    registered = register(to_metres(small[1]), *cameras, Pose.parse("0.05 0 0 0 0 0 1"), (120, 160))
    (depth,) = process(recording.save(tmp_path / "in")).pixels()
    assert_allclose(depth, completer.complete(small[0], registered).depth, rtol=1e-4)


def test_every_output_in_a_time_range_with_the_node_s_parameters(recorder, frames, process, streamed, tmp_path):
    recording = recorder().camera(frames)
    recording.transform("base_link", "colour", optical=True)
    (tmp_path / "p.yaml").write_text(
        "/**:\n  ros__parameters:\n    max_range: 5\n    max_height: 9\n    use_sim_time: true\n"
    )
    options = "--start", 0.06, "--end", 0.11, "--depth-16bit", "--params-file", tmp_path / "p.yaml"
    out = process(recording.save(tmp_path / "in"), "--outputs", ",".join(TOPICS), *options)
    results = streamed(frames[2:4], camera=(130, 130, 80, 60))
    assert_allclose(out.pixels(), [to_uint16(result.depth) for result in results], atol=1)
    assert {len(out.messages(f"/ntrans/{name}")) for name in TOPICS} == {2}
    cloud = out.messages("/ntrans/points")[0]
    assert_allclose(
        cloud.data.view("f4").reshape(cloud.height, cloud.width, 5)[..., :3], results[0].points(), rtol=1e-4
    )
    scan = out.messages("/ntrans/scan")[0]
    assert (scan.header.frame_id, scan.range_max, np.isfinite(scan.ranges).any()) == ("base_link", 10, True)
    assert len(out.messages("/tf_static")) == 1  # latched before the range, and still needed in it


def test_frames_and_a_contact_sheet(bag, frames, process, ntrans, tmp_path):
    process(bag, "--frames", tmp_path / "frames", "--contact-sheet", tmp_path / "sheet.png")
    exported = list_data_set(tmp_path / "frames")
    for files, (rgb, depth) in zip(exported, frames, strict=True):
        assert_array_equal(read_colour(files.rgb), rgb)
        assert_array_equal(read_depth(files.raw), depth)
        assert (files.truth, files.camera) == (None, Camera(130, 130, 80, 60))
    assert len({files.scene for files in exported}) == 2  # training holds one back
    assert cv2.imread(str(tmp_path / "sheet.png")).shape[0] > 4 * 240
    assert ntrans("eval", tmp_path / "frames")[0] == 0


def test_several_bags_skip_what_is_done_and_go_on_after_a_bad_one(bag, recorder, frames, ntrans, tmp_path):
    other, broken = recorder().camera(frames[:2]).save(tmp_path / "other"), tmp_path / "broken.mcap"
    broken.write_bytes(b"nothing")
    status, printed, errors = ntrans("bag", broken, bag, other, tmp_path / "all")
    assert (status, printed.count("pairs completed"), errors.count("\n")) == (1, 2, 1)
    status, printed, _ = ntrans("bag", bag, other, tmp_path / "all", "--threads", 1)
    assert (status, printed.count("skipped")) == (0, 2)
    assert "--overwrite" in ntrans("bag", bag, other, tmp_path / "all", "-p", "noise_floor:=1e-2")[2]
    assert "folder for the results" in ntrans("bag", bag, broken, other, "--overwrite")[2]


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_bags(bag, recorder, frames, process, ntrans, contents, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    recorder().camera(frames[:2]).save(tmp_path / "other")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        monkeypatch.chdir(tmp_path)
        status, printed, errors = ntrans("bag", "in", "other", "all", "--scheduler", cluster.scheduler_address)
    assert (status, printed.count("pairs completed")) == (0, 2), errors
    assert contents(tmp_path / "all" / "in").records == process(bag).records


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_this_node_s_parameters_are_read(tmp_path, encoding):
    text = """/**: {ros__parameters: {max_range: 3, slop: 1e-2}}  # é
robot: {ntrans: {ros__parameters: {max_range: 4, qos_overrides: {}}}, driver: {ros__parameters: {fps: 30}}}"""
    (tmp_path / "p.yaml").write_text(text, encoding, newline="\r\n")
    assert load_settings(tmp_path / "p.yaml", ["rectified:=true"]) == Settings(max_range=4, slop=0.01, rectified=True)
    with pytest.raises(NTransError, match="no parameter 'max_rnage'"):
        load_settings(None, ["max_rnage:=1"])


@given(st.sampled_from(["slop", "threads", "depth_pose", "rectified", ""]), st.text("01.e-:=[]{}&*! truef'\n"))
def test_any_assignment_is_taken_or_refused(name, text):
    try:
        settings = load_settings(None, [f"{name}:={text}"])
    except NTransError:
        return
    assert type(getattr(settings, name)) is type(getattr(Settings, name))


def test_a_mask_adds_its_own_topics_and_changes_no_other(recorder, frames, process, completer, tmp_path):
    recording, mask = recorder().camera(frames), np.zeros((120, 160), np.uint8)
    mask[40:80, 60:100] = 1
    recording.image("/mask", recorder.period, mask, delay=3 * recorder.period)  # late, with the colour's stamp
    recording.image("/mask", 4 * recorder.period + 2_000_000, mask, "", delay=5_000_000)  # with the depth's
    recording.image("/mask", 9 * recorder.period, mask)
    bag = recording.save(tmp_path / "in")
    out, plain = process(bag, "--mask", "/mask"), process(bag, out="plain")
    assert [record for record in out.records if "/removed/" not in record[0]] == plain.records
    expected = [completer.complete(*frames[number], remove=mask) for number in (1, 4)]
    assert_allclose(out.pixels("/ntrans/removed/depth"), [result.depth for result in expected], rtol=1e-3)
    assert_array_equal(out.pixels("/ntrans/removed/image"), [result.image for result in expected])
    assert "1 x mask unpaired" in out.printed


def test_a_bag_s_name_is_no_formula_in_the_exported_index(recorder, frames, process, tmp_path):
    process(recorder().camera(frames[:1]).save(tmp_path / "=1+2"), "--frames", tmp_path / "frames")
    assert ",'=1+2," in (tmp_path / "frames" / "frames.csv").read_text()
