import os
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import settings

from hoibench.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI") and not item.get_closest_marker("skipif"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, which CI does not allow: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def shared():
    if not os.environ.get("HOIBENCH_TEST_DATA"):
        pytest.skip("HOIBENCH_TEST_DATA is not set")
    return Path(os.environ["HOIBENCH_TEST_DATA"]).resolve()


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command line. Returns its exit status, standard output and standard error."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["hoibench", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return (ending.value.code, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def made_up(shared, tmp_path_factory):
    """The seeded predictions, by kind, that the public evaluators' scores are known for."""
    folder = tmp_path_factory.mktemp("predictions")

    def make(kind):
        path = folder / {"hico-det": "hico-det.parquet", "v-coco": "v-coco.pkl"}[kind]
        if not path.exists():
            script = shared / "tools" / "make_predictions.py"
            subprocess.run([sys.executable, script, kind, path], check=True)
        return path

    return make


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The address of a web server on this machine, and the folder that it serves."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (folder := tmp_path / "served").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}", folder
        running.shutdown()


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOIBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
