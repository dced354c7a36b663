"""What counts as done, and what --overwrite may replace."""

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from ntrans_ros import NTransError
from ntrans_ros.bags import job as job_module
from ntrans_ros.bags.destination import check_destinations, is_done, staged_results
from ntrans_ros.bags.job import Job
from ntrans_ros.bags.marks import FINGERPRINT
from ntrans_ros.bags.writer import write_bag

PICTURE = np.full((48, 64, 3), 90, np.uint8)


def run(job, meanwhile=lambda: None):
    """Makes a job's results without completing any frame."""
    with staged_results(job) as (bag, frames, sheet):
        with write_bag(bag, [], storage="mcap", custom_data={FINGERPRINT: job.fingerprint()}):
            (frames / "rgb").mkdir(parents=True)
            (frames / "frames.csv").write_text("id,scene\n0,a\n")
            for file in (frames / "rgb/0.png", sheet):
                cv2.imwrite(str(file), PICTURE)
        meanwhile()


@pytest.fixture(params=["png", "jpg"])
def job(request, tmp_path):
    (tmp_path / "in.mcap").write_bytes(b"a recording")
    places = {"frames": tmp_path / "frames", "contact_sheet": tmp_path / f"sheet.{request.param}"}
    return Job(tmp_path / "in.mcap", tmp_path / "out", overwrite=True, **places)


def test_our_own_results_are_done_and_can_be_replaced(job):
    assert not is_done(job)
    run(job)
    assert is_done(job)
    assert np.abs(cv2.imread(str(job.contact_sheet)) - 90.0).max() <= 1
    other = replace(job, only_new=True)
    with pytest.raises(NTransError, match=r"another input, settings or release.*--overwrite"):
        check_destinations(replace(other, overwrite=False), [])
    run(other)
    assert (is_done(job), is_done(other)) == (False, True)


CHANGES = {
    "a recording in the bag's folder": lambda job: (job.target / "mine.mcap").touch(),
    "a picture among the frames": lambda job: (job.frames / "rgb/mine.png").touch(),
    "an edited index": lambda job: (job.frames / "frames.csv").write_text("id,scene\n0,b\n"),
    "a data set with our layout": lambda job: (job.frames / ".ntrans").unlink(),
    "a photograph for the sheet": lambda job: cv2.imwrite(str(job.contact_sheet), PICTURE),
    "text for the sheet": lambda job: job.contact_sheet.write_text("mine"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_what_we_did_not_make_is_not_replaced_even_if_it_appears_during_the_run(job, change, tmp_path):
    def files():
        return {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}

    run(job)
    with pytest.raises(NTransError, match="not an earlier result"):
        run(job, meanwhile=lambda: CHANGES[change](job))
    before = files()
    with pytest.raises(NTransError, match="not an earlier result"):
        run(job)
    assert files() == before


def test_a_result_that_is_missing_or_not_ours_is_not_done(job):
    run(job)
    shutil.copy(job.frames / "rgb/0.png", photograph := job.target.with_name("photograph.png"))
    assert not is_done(replace(job, contact_sheet=photograph))
    (job.target / "out_0.mcap").unlink()
    assert not is_done(job)


@pytest.mark.parametrize("changed", ["stream/pairing.py", "weights/network.onnx"])
def test_nothing_is_done_after_an_upgrade(job, changed, tmp_path, monkeypatch):
    for release in ("old", "moved", "new"):
        (file := tmp_path / release / changed).parent.mkdir(parents=True)
        file.write_text("2" if release == "new" else "1")
    monkeypatch.setattr(job_module, "_PACKAGE", tmp_path / "old")
    run(job)
    for release in ("moved", "new"):
        monkeypatch.setattr(job_module, "_PACKAGE", tmp_path / release)
        assert is_done(job) == (release == "moved")
