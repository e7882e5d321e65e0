"""A program that the shim or the tracer cannot enter is named, and is no pass."""
import os
import struct
import sys

import pytest

from captures import TRIANGLE, trace
from harness import AGXKIT, agxkit, run

LAUNCHER = """#include <unistd.h>
int main(int argc, char **argv) { return argc > 1 ? execvp(argv[1], argv + 1) : 0; }"""
CLIENT = '#include <fcntl.h>\nint main(void) { open("/dev/dri/renderD128", O_RDWR); }'
OBSTACLES = {"32-bit": "is a 32-bit program", "musl": "does not use glibc's loader",
             "static": "is statically linked with a graphics driver",
             "script": "does not use glibc's loader"}


def elf32():
    """The headers of a dynamic 32-bit program, which no kernel needs to be able to run."""
    return (b"\x7fELF\1\1\1".ljust(16, b"\0") +
            struct.pack("<HHIIIIIHHHHHH", 2, 3, 1, 0, 52, 0, 0, 52, 32, 1, 0, 0, 0) +
            struct.pack("<8I", 3, 84, 0, 0, 19, 19, 4, 1) + b"/lib/ld-linux.so.2\0").ljust(256)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    run("cc", "-xc", "-", "-static", "-o", folder / "launcher", input=LAUNCHER)
    run("cc", "-xc", "-", "-static", "-o", folder / "static", input=CLIENT)
    run("cc", "-xc", "-", f"-Wl,--dynamic-linker={folder}/ld-musl.so.1", "-o", folder / "musl",
        input=CLIENT)
    with open("/proc/self/maps") as maps:
        (folder / "ld-musl.so.1").symlink_to(
            next(line.split()[-1] for line in maps if "/ld-linux" in line))
    for name, contents in ("32-bit", elf32()), ("script", f"#! {folder}/musl -x\n".encode()):
        (folder / name).write_bytes(contents)
        (folder / name).chmod(0o755)
    return folder


@pytest.mark.parametrize("name", OBSTACLES)
def test_sim_names_it(name, programs):
    command = "sh", "-c", '"$0" 2>/dev/null; true', programs / name
    assert f"{name}, which {OBSTACLES[name]}" in agxkit("sim", *command, status=1).stderr
    agxkit("sim", "--allow-software", *command)


@pytest.mark.parametrize("call", ["os.posix_spawnp('static', ['x'], {})",
                                  "os.posix_spawn(shutil.which('static'), ['x'], {})",
                                  "ctypes.CDLL(None).execlp(b'static', b'x', None)",
                                  "os.execve(os.open(shutil.which('static'), 0), ['x'], {})"])
def test_however_it_is_started(call, programs):
    done = agxkit("sim", sys.executable, "-c", f"import ctypes, os, shutil; {call}", status=1,
                  env={"PATH": f"{os.environ['PATH']}:{programs}"})
    assert OBSTACLES["static"] in done.stderr


def test_as_the_command_itself(programs):
    assert OBSTACLES["musl"] in agxkit("sim", programs / "musl", status=1).stderr
    assert "never loaded the shim" in agxkit("sim", programs / "launcher", status=1).stderr
    agxkit("sim", "--", AGXKIT, "sim", "--allow-software", programs / "static")


def test_a_static_launcher_is_no_failure(programs, tmp_path):
    agxkit("sim", "--", programs / "launcher", AGXKIT, "run", TRIANGLE)
    trace(tmp_path / "a.agx", "env", programs / "launcher", AGXKIT, "run", TRIANGLE)


@pytest.mark.parametrize("name", ["32-bit", "static"])
def test_a_capture_has_a_gap_for_it(name, programs, tmp_path):
    agxkit("sim", "--allow-software", "--", AGXKIT, "trace", "-o", tmp_path / "a.agx", "--", "sh",
           "-c", '"$0" 2>/dev/null; "$@"', programs / name, AGXKIT, "run", TRIANGLE, status=1)
    assert f"{name} is not traced: it {OBSTACLES[name]}" in \
        agxkit("decode", tmp_path / "a.agx", status=1).stdout


def test_io_uring_is_refused():
    code = ("import ctypes, errno; libc = ctypes.CDLL(None, use_errno=True); "
            "libc.syscall(425, 0, None); print(errno.errorcode[ctypes.get_errno()])")
    assert agxkit("sim", sys.executable, "-c", code).stdout == "ENOSYS\n"
