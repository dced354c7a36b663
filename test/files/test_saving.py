import resource
import shutil

import pytest

from ntrans_ros import NTransError
from ntrans_ros.files.saving import check_replaceable, new_result, save_result


def test_a_copy_under_another_name_is_the_users(tmp_path):
    save_result(tmp_path / "a.json", b"{}")
    check_replaceable([tmp_path / "a.json"], overwrite=True)
    with pytest.raises(NTransError, match="not a result of ntrans"):
        check_replaceable([shutil.copy(tmp_path / "a.json", tmp_path / "kept.json")], overwrite=True)


def test_a_folder_is_replaced_whole_unless_the_user_has_added_to_it(tmp_path):
    for name in "ab":
        check_replaceable([tmp_path / "set"], overwrite=True)
        with new_result(tmp_path / "set") as folder:
            folder.mkdir()
            (folder / name).write_text(name)
    assert [path.name for path in (tmp_path / "set").iterdir()] == ["b"]
    (tmp_path / "set" / "notes").touch()
    with pytest.raises(NTransError, match="not a result of ntrans"):
        check_replaceable([tmp_path / "set"], overwrite=True)


def test_a_write_that_runs_out_of_room_leaves_the_earlier_result(tmp_path):
    save_result(tmp_path / "a.tiff", b"earlier")
    before, limits = sorted(tmp_path.iterdir()), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"a\.tiff"):
            save_result(tmp_path / "a.tiff", bytes(5000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert sorted(tmp_path.iterdir()) == before
    assert (tmp_path / "a.tiff").read_bytes() == b"earlier"
    check_replaceable([tmp_path / "a.tiff"], overwrite=True)
