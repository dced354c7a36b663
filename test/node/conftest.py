from contextlib import contextmanager

import pytest


@pytest.fixture(scope="session")
def running(tmp_path_factory):
    """Runs the real node, and checks that Ctrl-C ends it cleanly."""

    @contextmanager
    def run(parameters, *, traceback=False, **options):
        from ntrans_ros.evaluation.probe import NodeProbe

        path = tmp_path_factory.mktemp("node") / "log"
        with path.open("wb") as log, NodeProbe(parameters | {"device": "cpu"}, log=log, **options) as probe:
            probe.log = path.read_text
            yield probe
        assert probe.process.returncode == 0
        assert ("Traceback" in probe.log()) == traceback

    return run
