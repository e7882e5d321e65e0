"""Shared fixtures. Also turns skips into failures, and ends the run with the line that CI reads."""
import os
import signal
from pathlib import Path

import pytest

pytest.register_assert_rewrite("captures", "envelope")

from captures import TRIANGLE, frames_script, trace  # noqa: E402
from harness import AGXKIT  # noqa: E402


def pytest_configure():
    """Under nohup or `&`, children would inherit ignored signals. A handler ends at exec."""
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.hookimpl(hookwrapper=True)
def pytest_timeout_set_timer():
    """A test that is out of time would wait for its child again, on leaving `with Popen`."""
    yield
    fail_the_test = signal.getsignal(signal.SIGALRM)

    def end_children_first(*args):
        for children in Path("/proc/self/task").glob("*/children"):
            for child in children.read_text().split():
                os.kill(int(child), signal.SIGKILL)
        fail_the_test(*args)

    if callable(fail_the_test):
        signal.signal(signal.SIGALRM, end_children_first)


def pytest_addoption(parser):
    parser.addoption("--sweep", action="store_true", help="run all cases, not a sample of them")
    parser.addoption("--kasan", action="store_true", help="boot the KASAN and lockdep kernel")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("sweep"):
        items[:] = [item for item in items if not item.get_closest_marker("sweep")]


@pytest.fixture(scope="session")
def triangle(tmp_path_factory):
    path = tmp_path_factory.mktemp("triangle") / "triangle.agx"
    trace(path, AGXKIT, "run", TRIANGLE)
    return path


@pytest.fixture(scope="session")
def frames(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    trace(folder / "frames.agx", AGXKIT, "run", frames_script(folder / "frames.shader_test", 20))
    return folder / "frames.agx"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"tests must not skip: {report.longrepr}"


def pytest_unconfigure(config):
    if hasattr(config, "workerinput"):
        return
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors = (len(stats.get(key, [])) for key in ("passed", "failed", "error"))
    print(f"{passed} passed, {failed + errors} failed")
