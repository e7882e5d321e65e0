"""`agxkit sim` around and inside a runner that treats processes as deqp-runner does.

That gives a process no input and two pipes, and reads its output to the end or until it hangs. It
then sends SIGKILL to that process alone, and reads its errors to the end. Any status but 0 and 1
makes the last case a crash. As a program, this file does so for each case that it is given.
"""
import os
import re
import subprocess
import sys

import pytest

from harness import AGXKIT, agxkit
from mock_cts import MOCK, environment, is_running


def run_case(command, kind, env):
    with subprocess.Popen([*command, f"--deqp-case=mock.{kind}"], cwd=MOCK.parent, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          env=os.environ | env | {"DEQP_RUNNER_THREAD": "0"}) as child:
        result = hung = None
        for line in child.stdout:
            if found := re.match(r"  (\w+) \(", line):
                result = found[1]
            if hung := re.match(r"process (\d+) hangs", line):
                break
        child.kill()
        status = child.wait()
        child.stderr.read()
    while hung and is_running(hung[1]):
        os.sched_yield()
    return "Timeout" if hung else result if status in (0, 1) else "Crash"


@pytest.mark.parametrize("kind, result", [("pass", "Pass"), ("fail", "Fail"), ("crash", "Crash"),
                                          ("hang", "Timeout"), ("fault", "Crash"),
                                          ("software", "Crash")])
def test_sim_as_a_wrapper(kind, result, tmp_path):
    env = environment(tmp_path) | {"TMPDIR": str(tmp_path)}
    assert run_case([AGXKIT, "sim", "--", MOCK], kind, env) == result


@pytest.mark.parametrize("kinds, results, status", [
    ("pass crash hang fail", "Pass Crash Timeout Fail", 0),
    ("fault pass", "Pass Pass", 1),
])
def test_sim_around_the_runner(kinds, results, status, tmp_path):
    done = agxkit("sim", "--allow-unfinished", "--", sys.executable, "-B", __file__, *kinds.split(),
                  env=environment(tmp_path) | {"PYTHONPATH": ":".join(sys.path)}, status=status)
    assert done.stdout.split() == results.split()
    assert ("unmapped address" in done.stderr) == bool(status)


if __name__ == "__main__":
    print(*(run_case([MOCK], kind, {}) for kind in sys.argv[1:]))
