"""The stand-in for libigt prints libigt's lines and exits with its codes."""
import platform
import re
import shutil

import pytest

from harness import BUILD, run

# Debian packages libigt for x86 only. Elsewhere the expected results stand for it.
HAS_LIBIGT = platform.machine() == "x86_64" and shutil.which("apt-get")
NAMES = "pass skip fail fork-pass fork-fail fixture-skip fixture-fail crash pass-again"
CASES = [
    ([], None, 98, "SUCCESS SKIP FAIL SUCCESS FAIL SKIP SUCCESS SUCCESS SUCCESS"),
    (["--run-subtest", "pass"], None, 0, "SUCCESS"),
    (["--run-subtest", "skip"], None, 77, "SKIP"),
    (["--run-subtest", "skip,pass"], None, 0, "SUCCESS SKIP"),
    (["--run-subtest", "fork-fail"], None, 98, "FAIL"),
    (["--run-subtest", "f*,!fork*,!fail"], None, 0, "SKIP SUCCESS"),
    (["--run-subtest", "pass*"], "PROBE_SKIP_ALL", 77, "SKIP SKIP"),
    (["--run-subtest", "fixture-fail,pass-again"], "PROBE_FAIL_FIXTURE", 98, "FAIL SUCCESS"),
    (["--run-subtest", "crash,pass-again"], "PROBE_CRASH", 139, "CRASH SUCCESS"),
    (["--run-subtest", "unknown"], None, 79, ""),
    (["--unknown"], None, 79, ""),
    (["--list-subtests"], None, 0, ""),
    (["--describe"], None, 0, ""),
    (["--describe=sk*"], None, 0, ""),
    (["--help-description"], None, 0, ""),
]


def probe(library, options, variable, status):
    """Gives the output, less the times, the version and libigt's further diagnostics."""
    done = run(BUILD / f"igt-tests/probe-{library}", *options, status=status,
               env={"IGT_PLAIN_OUTPUT": "1", **({variable: "1"} if variable else {})})
    return re.sub(r"^(IGT-Version:|Stack trace:| +#\d|Last errno:).*\n| \([\d.]+s\)$", "",
                  done.stdout, flags=re.M)


@pytest.mark.parametrize("options, variable, status, results", CASES)
def test_same_lines_and_status(options, variable, status, results):
    output = probe("stand-in", options, variable, status)
    assert re.findall(r"^Subtest \S+: (\w+)$", output, re.M) == results.split()
    if HAS_LIBIGT:
        assert output == probe("libigt", options, variable, status)


def test_lists_subtests():
    assert probe("stand-in", ["--list-subtests"], None, 0).split() == NAMES.split()
