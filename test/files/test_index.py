import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ntrans_ros import Camera, NTransError
from ntrans_ros.files.index import Row, read_index, write_index

ROW = Row("lab", "", Camera(1038.5, 525, 319.5, 239.25))


@pytest.fixture
def read(tmp_path):
    def run(text, names=("007", "008")):
        (tmp_path / "frames.csv").write_bytes(text.encode())
        return read_index(tmp_path / "frames.csv", names)

    return run


@pytest.mark.parametrize(
    "text",
    [
        "id,source,fx,fy,cx,cy\n007,lab,1038.5,525,319.5,239.25",
        "\ufeffID , Source,fx,fy,cx,cy,\r\n\r\n7, lab ,1038.5,525,319.5,239.25,\r\n,,,,,,\r\n",
        "sep=;\nid;source;fx;fy;cx;cy\n7;lab;1.038,5;525;319,5;239,25\n",
        'Frames, by camera\n\nid\tsource\tfx\tfy\tcx\tcy\n7.0\tlab\t"1,038.5"\t525\t319.5\t239.25\n',
        'id,source,fx,fy,cx,cy\r7,lab,"1038,5",525,"319,5","239,25"\r',
    ],
)
def test_as_spreadsheets_save_it(read, text):
    assert read(text) == {"007": ROW}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,source\n007,lab\n", "id column"),
        ("id,source\n1.3E+09,lab\n", "no frame, and none for '007'"),
        ("id,source\n7,lab\n007,hall\n", "two different rows"),
        ("id,fx,fy,cx,cy\n7,525,0,525,0,319,5,239,5\n", "more cells"),
        ("id;fx;fy;cx;cy\n7;1,038;1,038;320;240\n", "thousands or a fraction"),
        ("id,fx,fy,cx,cy\n7,525,525,,\n", "bad intrinsics"),
    ],
)
def test_what_would_be_misread_is_refused(read, text, cause):
    with pytest.raises(NTransError, match=cause):
        read(text)


def test_rows_of_deleted_frames_do_no_harm_and_exact_names_win(read):
    assert read("id,source\n7,a\n007,b\n9,c\n", ["7", "007"]) == {"7": Row("a"), "007": Row("b")}


@given(st.text('=+-@,;"\nab é', max_size=6).map(str.strip), st.floats(10, 1e4))
def test_what_is_written_is_read_back_and_is_no_formula(tmp_path_factory, source, focal_length):
    path, row = tmp_path_factory.getbasetemp() / "frames.csv", Row(source, "", Camera(focal_length, 50, 40, 30))
    write_index(path, [("007", row)])
    assert read_index(path, ["007"]) == {"007": row}
    with path.open(encoding="utf-8", newline="") as file:
        assert not next(csv.DictReader(file))["source"].startswith(tuple("=+-@"))
