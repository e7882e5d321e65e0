"""Ends the run with the line that CI reads, and turns skips into failures."""
import pytest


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
