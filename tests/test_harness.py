"""The tests end, however they are started and whatever their programs do."""
import signal
import sys

from harness import TOP, run

STUCK = """
import pytest, signal, subprocess

def test_a_child_can_be_interrupted():
    with subprocess.Popen(["sleep", "600"]) as child:
        child.send_signal(signal.SIGINT)
    assert child.returncode == -signal.SIGINT

@pytest.mark.timeout(0.5)
def test_a_child_never_ends():
    with subprocess.Popen(["sleep", "600"]) as child:
        child.wait()
"""


def test_a_run_under_nohup_ends_though_a_child_does_not(tmp_path):
    def as_a_background_job():
        signal.signal(signal.SIGINT, signal.SIG_IGN)

    (tmp_path / "test_stuck.py").write_text(STUCK)
    done = run(sys.executable, "-B", "-m", "pytest", "-c", TOP / "setup.cfg", "-p", "conftest",
               tmp_path / "test_stuck.py", env={"PYTHONPATH": f"{TOP}/tests:{TOP}/tools"},
               preexec_fn=as_a_background_job, status=1, timeout=300)
    assert "1 passed, 1 failed" in done.stdout and "Timeout >0.5s" in done.stdout
