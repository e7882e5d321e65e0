"""`agxkit trace -o` passes only with all of the program's work and memory, and loses no capture."""
import json
import shutil
import subprocess
import sys

import pytest

import capture_file
from capture_file import Type
from captures import CLIENT, TRIANGLE, frames_script, replay, submits, trace
from harness import AGXKIT, agxkit


@pytest.mark.parametrize("command, status", [
    (["true"], 1), (["sh", "-c", "exit 9"], 9), (["sh", "-c", "kill -SEGV $$"], 139),
    (["no-such-program"], 127), ([TRIANGLE], 126), ([AGXKIT, "info"], 1),
    (["sh", "-c", f"{AGXKIT} info; kill -KILL $$"], 137),
], ids=["idle", "fails", "crashes", "missing", "no-program", "only-ioctls", "killed"])
def test_a_run_with_no_submit_keeps_the_old_capture(command, status, triangle, tmp_path):
    path = shutil.copy(triangle, tmp_path / "old.agx")
    trace(path, *command, status=status)
    assert path.read_bytes() == triangle.read_bytes() and list(tmp_path.iterdir()) == [path]


def test_a_capture_that_is_cut_short_keeps_the_old_one(triangle, tmp_path):
    path = shutil.copy(triangle, tmp_path / "old.agx")
    script = frames_script(tmp_path / "frames.shader_test", 100)
    done = trace(path, "sh", "-c", f"prlimit --pid $PPID --fsize=6000 && {AGXKIT} run {script}",
                 status=1)
    [cut] = tmp_path.glob("old.agx.*")
    assert path.read_bytes() == triangle.read_bytes() and cut.name in done.stderr
    assert "submit number" in agxkit("decode", cut, status=1).stdout

    trace(path, AGXKIT, "run", frames_script(script, 2))
    assert len(submits(path)) > 1 and list(tmp_path.glob("old.agx.*")) == [cut]


def test_a_recorder_that_is_killed_leaves_both_captures(triangle, tmp_path):
    path = shutil.copy(triangle, tmp_path / "old.agx")
    trace(path, "sh", "-c", f"{AGXKIT} run {TRIANGLE}; kill -KILL $PPID", status=137)
    [old] = tmp_path.glob("old.agx.*.old")
    assert old.read_bytes() == triangle.read_bytes()
    assert "submit number" in agxkit("decode", path, status=1).stdout


def test_ioctls_alone_are_recorded_where_no_submit_is_lost(tmp_path):
    path = tmp_path / "a.agx"
    assert "no asahi ioctl" in trace(path, "true", status=1).stderr and not path.exists()
    for _ in "new", "old":
        trace(path, AGXKIT, "info")
        assert "GET_PARAMS" in agxkit("decode", path).stdout
    trace(path, AGXKIT, "run", TRIANGLE)
    assert len(submits(path)) == 1
    assert "No such file" in agxkit("trace", "-o", tmp_path / "a/b", "true", status=2).stderr


HIDE_SOCKET = 'set -- $AGXKIT_TRACE; mount --bind /dev/null /tmp/.agxkit-trace-${1#socket=}'


@pytest.mark.parametrize("words", [
    ["unshare", "-rn"], ["unshare", "-rm", "sh", "-c", f'({HIDE_SOCKET}) && exec "$@"', "sh"],
    ["env", "-i"], ["env", "LD_PRELOAD="], ["env", "-u", "AGXKIT_TRACE"],
    [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:], env={})"],
], ids=["own-network", "own-tmp", "no-environment", "no-preload", "no-settings", "spawned"])
def test_a_child_in_other_surroundings_is_traced(words, tmp_path):
    trace(tmp_path / "a.agx", *words, AGXKIT, "run", TRIANGLE)
    assert "1 identical" in replay(tmp_path / "a.agx", "--verify").stdout


def test_a_process_that_outlives_the_command_is_waited_for(tmp_path):
    trace(tmp_path / "a.agx", CLIENT, "outlives")
    assert "2 identical" in replay(tmp_path / "a.agx", "--verify").stdout


def assert_lacks(path, cause):
    assert cause in agxkit("decode", path, status=1).stdout
    report = json.loads(replay(path, "--verify", "--json", status=1).stdout)
    assert (report["result"], report["whole"], report["compared"]) == ("fail", False, 1)
    replay(path, status=1)


def test_one_that_stays_leaves_a_capture_that_is_no_pass(tmp_path):
    command = [AGXKIT, "sim", "--", AGXKIT, "trace", "--wait=1", "-o", tmp_path / "a.agx", "--",
               CLIENT, "stays"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.wait() == 1
    assert_lacks(tmp_path / "a.agx", "a process went on")


def test_a_submit_that_is_left_out_is_no_pass(tmp_path):
    path = tmp_path / "a.agx"
    assert "it lacks some work" in trace(path, CLIENT, "huge", status=1).stderr
    assert_lacks(path, "it is too large")

    # Release 0.1.0 wrote only the note.
    path.write_bytes(capture_file.join(
        record for record in capture_file.read(path) if record.type != Type.GAP))
    assert_lacks(path, "it is too large")
