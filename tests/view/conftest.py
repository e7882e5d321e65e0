"""One browser, and one set of captures, for all of the viewer's tests."""
from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("viewer")

from browser import start_browser  # noqa: E402
from recordings import Recordings  # noqa: E402
from viewer import Page, Server  # noqa: E402


@pytest.fixture(scope="session")
def recordings(tmp_path_factory):
    return Recordings(tmp_path_factory.mktemp("recordings"))


@pytest.fixture(scope="session")
def browser():
    with start_browser() as started:
        yield started


@pytest.fixture
def view(browser, recordings):
    """Opens captures, given by their paths or their names. A script's error fails the test."""
    def open_page(*captures, options=(), **place):
        paths = [recordings[each] if isinstance(each, str) else each for each in captures]
        page = Page(browser, servers.enter_context(Server("--no-open", *options, *paths)))
        page.resize(1400, 900)
        return page.visit(**place)

    browser.get_log("browser")
    with ExitStack() as servers:
        yield open_page
        assert not [entry for entry in browser.get_log("browser") if entry["source"] != "network"]
