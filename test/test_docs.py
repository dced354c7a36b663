"""The README runs as written, and the manual's links lead somewhere."""

import re
import shlex
import subprocess
from importlib.metadata import metadata
from pathlib import Path

import pytest

from ntrans_ros.launching.plan import plan_launch

ROOT = Path(__file__).parents[1]
BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)


def commands(program):
    lines = [part for language, text in BLOCKS if language == "sh" for part in re.split("\n|&&", text)]
    return [words[1:] for line in lines if (words := shlex.split(line, comments=True))[:1] == [program]]


def test_the_readmes_commands_and_snippet_run(ntrans, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    assert [ntrans(*words)[0] for words in commands("ntrans")] == [0, 0, 0]
    (snippet,) = (text for language, text in BLOCKS if language == "python")
    exec(snippet, {})
    assert re.search(r"\(480, 640\).*\n[1-9]\d?% corrected, [5-9]\d% trusted", capfd.readouterr().out)


def test_the_readmes_make_targets_extras_and_launch_lines_exist():
    for words in commands("make"):
        subprocess.run(["make", "--dry-run", *words], cwd=ROOT, check=True, capture_output=True)
    extras = re.fullmatch(r"\.\[(.*)\]", commands("pip")[0][1])[1].split(",")
    assert set(extras) <= set(metadata("ntrans_ros").get_all("Provides-Extra"))
    for _, _, file, *arguments in commands("ros2"):
        (sensor,) = re.findall(r'__file__, "(\w+)"', (ROOT / "launch" / file).read_text())
        plan = plan_launch(ROOT / "config", sensor, dict(word.split(":=") for word in arguments))
        assert plan.node.remappings["rgb/image"].startswith("/")


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], name
