"""`agxkit trace -o`: what is recorded, and what is left when the run ends badly."""
import json
import os
import re
import signal
import subprocess

import pytest

import capture_file
from capture_file import PAGE, PAGE_B, Type
from captures import (TRIANGLE, assert_replays_and_decodes, cycle_script, decoded, frames_script,
                      replay, submits, trace)
from harness import AGXKIT, BUILD, IN_ROOT, TOP, agxkit, broken


@pytest.mark.parametrize("binary, subtest", [
    ("prime", "between-processes"), ("prime", "between-files"), ("prime", "outlives-exporter"),
    ("timestamps", "render"), ("bind", "single-page"), ("stress", "processes"),
])
def test_clients_that_fork_and_share(binary, subtest, tmp_path):
    done = trace(tmp_path / "igt.agx", BUILD / f"igt-tests/asahi_{binary}", "--run-subtest",
                 subtest)
    assert "SUCCESS" in done.stdout
    assert_replays_and_decodes(tmp_path / "igt.agx")


def test_threads_and_processes_that_hold_each_other_up(tmp_path):
    """These also close descriptors that are not theirs, and cancel threads inside ioctls. The one
    gap is a buffer that a child closes behind its parent's back."""
    path = tmp_path / "shim.agx"
    done = trace(path, BUILD / "test-shim-process", options=["--wait=0.2"], status=1)
    assert "PASSED" in done.stderr and "FAILED" not in done.stderr
    notes = [line["fields"]["text"] for line in decoded(path, status=1) if line["name"] == "note"]
    assert ["cannot be mapped" in note for note in notes if "has now" not in note] == [True]
    found = submits(path, status=1)
    assert len({submit["process"] for submit in found}) > 2


def test_programs_in_turn_and_at_once(tmp_path):
    one = f"{AGXKIT} run {TRIANGLE}"
    trace(tmp_path / "three.agx", "sh", "-c", f"{one}; {one} & {one}; wait")
    assert len({submit["process"] for submit in submits(tmp_path / "three.agx")}) == 3
    assert_replays_and_decodes(tmp_path / "three.agx")


def test_a_job_that_waits_for_the_program(tmp_path):
    path = tmp_path / "held.agx"
    done = trace(path, BUILD / "igt-tests/asahi_sync", "--run-subtest", "in-binary",
                 options=["--wait=0.2"])
    assert "SUCCESS" in done.stdout and "not seen to end" in done.stderr
    assert re.search(r'outcome=unfinished(.|\n)*note text="submit 1 has now finished"',
                     agxkit("decode", path).stdout)


def test_atomics_come_in_the_same_order_on_many_threads(tmp_path):
    (tmp_path / "order.shader_test").write_text("""[require]
GL >= 4.3
GLSL >= 4.30
[compute shader]
layout(local_size_x = 32) in;
layout(std430, binding = 0) buffer b { uint next; uint order[]; };
void main() { order[atomicAdd(next, 1u)] = gl_GlobalInvocationID.x; }
[test]
ssbo 0 4194308
compute 32768 1 1
probe ssbo uint 0 0 == 1048576
""")
    trace(tmp_path / "order.agx", AGXKIT, "run", tmp_path / "order.shader_test",
          sim=["--threads=8"])
    assert "1 identical" in replay(tmp_path / "order.agx", "--verify", "--threads=5").stdout


def test_only_changed_pages_are_stored_and_equal_ones_once(frames):
    data = capture_file.plain(frames)
    pages = [record.payload[PAGE.size:] for record in capture_file.read(frames)
             if record.type == Type.PAGE]
    assert len(pages) < 20 * 6 and len(data) < (len(set(pages)) + 4) * PAGE_B + 20_000
    assert frames.stat().st_size < 20_000


def test_turning_off_mesa_s_compression_is_recorded(tmp_path):
    command = [IN_ROOT, "shader_runner", TOP / "tests/data/textured.shader_test", "-auto", "-fbo"]
    for setting, is_off in ("on", False), ("off", True):
        trace(tmp_path / "mesa.agx", *command, options=["--mesa-compression", setting])
        lines = decoded(tmp_path / "mesa.agx")
        assert ("mesa_compression_off" in lines[0]["fields"]) == is_off
        assert any("compressed" in line.get("fields", ()) for line in lines) != is_off


def test_a_full_disk_ends_the_capture_but_not_the_program(tmp_path):
    """The limit is put on the recorder alone: the shim's buffers are files too."""
    script, path = frames_script(tmp_path / "frames.shader_test", 100), tmp_path / "full.agx"
    done = trace(path, "sh", "-c", f"prlimit --pid $PPID --fsize=6000 && {AGXKIT} run {script}",
                 status=1)
    assert '"pass"' in done.stdout and "File too large; the capture ends here" in done.stderr
    done = replay(path, "--verify", "--json", status=1)
    assert "cut short" in done.stderr and 3 < json.loads(done.stdout)["compared"] < 100
    assert "No space left" in trace("/dev/full", AGXKIT, "run", TRIANGLE, status=1).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_submit_that_hangs_is_there_however_it_ends(number, tmp_path):
    path = tmp_path / "hang.agx"
    command = [AGXKIT, "sim", "--timeout=600", "--", AGXKIT, "trace", "--sync", "-o", path, "--",
               AGXKIT, "run", cycle_script(tmp_path / "cycle.shader_test")]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True,
                          env={**os.environ, "TMPDIR": str(tmp_path)}) as process:
        while process.poll() is None and \
                "submit number" not in agxkit("decode", path, status=None).stdout:
            pass
        os.killpg(process.pid, number)
    done = agxkit("decode", "--failed", path, status=1)
    assert "outcome=unfinished" in done.stdout and "never ends" in done.stdout
    assert ("cut short" in done.stderr) == (number == signal.SIGKILL)


@pytest.mark.parametrize("address", [1 << 62, (1 << 32) + 1])
def test_an_impossible_bind_that_the_driver_accepts_is_noted(address, tmp_path):
    script = tmp_path / "bind.ioctl"
    script.write_text(
        "VM_CREATE kernel_start=0x7000000000 kernel_end=0x7020000000 -> vm_id=vm\n"
        "GEM_CREATE size=16384 -> handle=bo\n"
        f"VM_BIND vm_id=vm userptr=[{{flags=READ handle=bo range=16384 addr={address}}}]\n")
    trace(tmp_path / "bind.agx", AGXKIT, "ioctl", script, env=broken("accepts-any-bind"),
          status=1)
    assert "an impossible bind" in agxkit("decode", tmp_path / "bind.agx", status=1).stdout
