"""Mesa's integer divisions give arm64's results under `sim`. Other code keeps x86's trap.

On arm64 the same programs check those results against the processor.
"""
import platform
import re
import signal

import pytest

from harness import IN_ROOT, TOP, agxkit, run, sim

SOURCES = TOP / "tests/sim/division"
TRAPS = platform.machine() == "x86_64"
DIED = 128 + signal.SIGFPE

pytestmark = pytest.mark.plain_build  # a sanitizer has its own handler


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("division")
    run("cc", "-O2", "-shared", "-fPIC", SOURCES / "driver.c", "-o", folder / "libvulkan_asahi.so")
    run("cc", SOURCES / "client.c", "-o", folder / "client")
    return lambda steps, status=0: agxkit("sim", folder / "client", folder / "libvulkan_asahi.so",
                                          *steps.split(), status=status)


def notes(done):
    return re.findall(r"^agxkit: \w+: an integer division (.*) at \S*/(\S+)\+0x\w+; (.*)",
                      done.stderr, re.M)


def test_stock_mesa_captures_an_indirect_draw(tmp_path):
    run("cc", SOURCES / "indirect_feedback.c", "-o", tmp_path / "draw", "-lEGL", "-lGL")
    done = sim(IN_ROOT, tmp_path / "draw")
    assert [(what, library[:10]) for what, library, _ in notes(done)] == \
        [("by zero", "libgallium")] * TRAPS


@pytest.mark.parametrize("steps", ["load mesa", "load thread", "block load mesa", "load block mesa",
                                   "signal load mesa", "load signal mesa", "load sigaction mesa",
                                   "load iso mesa"])
def test_mesa_goes_on_whatever_the_program_does_with_the_signal(client, steps):
    done = client(steps)
    assert not done.stdout
    assert bool(notes(done)) == TRAPS and all("as on a Mac" in note[2] for note in notes(done))


def test_a_place_is_named_once(client):
    assert notes(client("load mesa mesa")) == notes(client("load mesa"))


def test_the_programs_own_division_traps_and_is_named(client):
    assert notes(client("load own", DIED * TRAPS)) == \
        [("by zero", "client", "it traps on x86, and would not on a Mac")] * TRAPS


@pytest.mark.parametrize("steps", ["signal load", "load signal", "load sigaction"])
def test_the_program_keeps_its_handler(client, steps):
    assert client(f"{steps} own raise mesa ask").stdout.splitlines() == \
        ["caught FPE" if TRAPS else "0", "caught FPE", "mine"]


def test_the_signal_still_kills(client):
    assert client("load ask").stdout == "default\n"
    client("load raise", DIED)
