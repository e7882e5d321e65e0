"""The command line as a whole."""
from harness import agxkit


def test_unknown_command_is_a_usage_error():
    done = agxkit("frobnicate", status=2)
    assert "frobnicate" in done.stderr and not done.stdout


def test_help_goes_to_stdout():
    assert "Usage" in agxkit("--help").stdout
