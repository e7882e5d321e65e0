"""agxkit sim and info, device selection, and stock Mesa finding the device."""
import json
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import AGXKIT, BUILD, IN_ROOT, agxkit, on_a_small_disk, run, sim

COUNTING = """\
[require]
GL >= 4.3
GLSL >= 4.30

[compute shader]
#version 430
layout(local_size_x = 32) in;
layout(binding = 0) uniform atomic_uint counter;
void main() { %s }

[test]
atomic counters 1
compute 3 1 1
probe atomic counter 0 == 96
"""


def mesa_compute(folder, body="atomicCounterIncrement(counter);"):
    script = folder / "count.shader_test"
    script.write_text(COUNTING % body)
    return IN_ROOT, "shader_runner", script, "-auto", "-fbo"


def read_work(path):
    return json.loads(path.read_text())["work"]


@pytest.mark.parametrize("line, status", [("exit 0", 0), ("exit 42", 42), ("kill -ABRT $$", 134)])
def test_exits_as_the_command_does(line, status):
    sim("sh", "-c", line, status=status)


def test_arguments_and_streams_belong_to_the_command():
    done = agxkit("sim", "sh", "-c", 'cat; echo "$0"', "--stats", input="in\n")
    assert done.stdout == "in\n--stats\n"
    assert "model" in done.stderr


def test_missing_command():
    assert "no-such-program" in sim("no-such-program", status=127).stderr
    agxkit("sim", status=2)


@pytest.mark.parametrize("option", ["--timeout=soon", "--timeout=-1", "--timeout=nan",
                                    "--threads=0", "--threads=1.5", "--reorder="])
def test_bad_option_is_named(option):
    assert option.split("=")[0] in agxkit("sim", option, "true", status=2).stderr


def test_termination_reaches_the_command_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen([AGXKIT, "sim", "sh", "-c", "echo; exec sleep 600"],
                          stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert list(tmp_path.iterdir())
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_runs_from_a_path_with_a_space(tmp_path):
    shim = Path("userspace/shim/libagxkit-shim.so")
    home = tmp_path / "a b"
    (home / shim.parent).mkdir(parents=True)
    shutil.copy(AGXKIT, home)
    assert "libagxkit-shim.so" in run(home / "agxkit", "sim", "true", status=1).stderr
    shutil.copy(BUILD / shim, home / shim)
    assert "G13G" in run(home / "agxkit", "info", "--device", "model").stdout


def test_a_descriptor_from_the_shell_is_the_device():
    sim("sh", "-c", f'"{AGXKIT}" info --device /dev/fd/7 7</dev/dri/renderD128')


def test_a_program_built_with_address_sanitizer_runs(tmp_path):
    run("cc", "-fsanitize=address", "-xc", "-", "-o", tmp_path / "open",
        input='#include <fcntl.h>\nint main(void) { return open("/dev/dri/renderD128", 0) < 0; }')
    sim(tmp_path / "open")


def test_info_as_json():
    done = agxkit("info", "--device", "model", "--json")
    info = json.loads(done.stdout)
    assert "model" in info["device"] and "model" in done.stderr
    assert (info["gpu"], info["chip_id"], info["soft_faults"]) == ("G13G B1", 0x8103, 0)


def test_an_inner_command_inherits_settings():
    done = agxkit("sim", "--soft-faults", "--", AGXKIT, "info", "--json", "--strict")
    assert json.loads(done.stdout)["soft_faults"] == 1


@pytest.mark.parametrize("path, cause", [("/dev/null", "not a DRM device"),
                                         ("/no/such/node", "No such file")])
def test_bad_device_is_named(path, cause):
    done = agxkit("info", "--device", path, status=2)
    assert path in done.stderr and cause in done.stderr and not done.stdout


def test_statistics_cover_children_and_nest(tmp_path):
    outer, inner = tmp_path / "outer.json", tmp_path / "inner.json"
    done = agxkit("sim", "--stats", "--stats-json", outer, "--", "sh", "-ec",
                  'a=$1 inner=$2; shift 2; "$@"; "$a" sim --stats-json "$inner" -- "$@"',
                  "sh", AGXKIT, inner, *mesa_compute(tmp_path))
    assert done.stdout.count('"result": "pass"') == 2
    once = read_work(inner)
    assert [{**work, "submit": 0} for work in read_work(outer)] == \
        [{**work, "submit": 0} for work in once + once]
    assert any(work["stage"] == "compute" and work["simd_groups"] >= 3 and work["instructions"]
               for work in once)
    [total] = [line.split() for line in done.stderr.splitlines() if line.startswith("total ")]
    assert int(total[2]) == 2 * sum(work["instructions"] for work in once)


def test_unwritable_statistics_fail_the_run():
    done = agxkit("sim", "--stats-json", "/no/such/file", "true", status=None)
    assert done.returncode and "/no/such/file" in done.stderr


@pytest.mark.parametrize("fill", ["cat /dev/zero >disk/fill", ":"], ids=["at once", "by fences"])
def test_a_full_disk_fails_a_call_and_is_no_bus_error(fill, tmp_path):
    done = on_a_small_disk(tmp_path, f"TMPDIR=$PWD/disk agxkit sim -- sh -c '{fill} 2>&-; "
                           "scaling-client queued 100000'; echo $?", size_kib=1024)
    assert done.stdout == "1\n" and "No space left" in done.stderr


def test_an_endless_shader_times_out(tmp_path):
    command = mesa_compute(tmp_path, "while (atomicCounterIncrement(counter) != 0xffffffffu);")
    done = agxkit("sim", "--timeout", "0.2", "--", *command, status=1)
    assert "GPU fault" in done.stderr and "time" in done.stderr
