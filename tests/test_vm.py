"""vagx in QEMU. The guest boots once and runs every script of tests/guest/."""
import fcntl
import gzip
import os
import shutil
import struct
import uuid

import numpy
import pytest
from PIL import Image

import capture_file
import mesa
from capture_file import PAGE, PAGE_B, Type
from harness import AGXKIT, BUILD, TOP, agxkit, run

pytestmark = [pytest.mark.plain_build, pytest.mark.timeout(7500)]

# The test root's Mesa is for the host's processor, and a native shim is tested on the host.
CROSS = (BUILD / "sysroot").exists()
SCRIPTS = sorted(script for script in (TOP / "tests/guest").glob("*.sh")
                 if script.stem != ("mesa" if CROSS else "sim"))
RESULTS = BUILD / "guest-results"
MARK = 0x600dcafe  # in guest/fault.c


@pytest.fixture(scope="session")
def guest(pytestconfig):
    """Whichever worker comes first boots the guest; the others wait for its results."""
    flags = ["--debug"] if pytestconfig.getoption("kasan") else []
    booted = RESULTS / os.environ.get("PYTEST_XDIST_TESTRUNUID", uuid.uuid4().hex)
    with open(BUILD / "guest-results.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not booted.exists():
            shutil.rmtree(RESULTS, ignore_errors=True)
            RESULTS.mkdir()
            booted.write_text("the guest timed out")
            done = run(TOP / "tools/vm/run", *flags, "--share", RESULTS,
                       "env", f"AGXKIT_SEED={os.environ.get('AGXKIT_SEED', '')}",
                       "tools/vm/run-scripts", *SCRIPTS, status=None, cwd=TOP,
                       timeout=7200 if CROSS or flags else 1500)
            booted.write_text(f"exit status {done.returncode}\n{done.stdout}{done.stderr}")
    return booted.read_text()


@pytest.mark.parametrize("name", [script.stem for script in SCRIPTS])
def test_script(guest, name):
    status = RESULTS / f"{name}.status"
    assert status.exists(), guest
    assert status.read_text() == "0\n", (RESULTS / f"{name}.log").read_text()[-8000:]


def test_terrain_matches_llvmpipe(guest):
    assert (RESULTS / "terrain.png").exists(), guest
    ours = numpy.asarray(Image.open(RESULTS / "terrain.png").convert("RGB"))
    theirs = mesa.on_llvmpipe(RESULTS / "terrain.shader_test").pixels
    assert len(numpy.unique(theirs.reshape(-1, 3), axis=0)) > 1000
    assert mesa.agreement(ours, theirs) >= 0.995


def test_random_ioctls_get_the_shims_answers(guest):
    arguments, *on_vagx = (RESULTS / "random_ioctls.answers").read_text().splitlines()
    if CROSS:
        on_shim = (RESULTS / "sim.answers").read_text().splitlines()
    else:
        on_shim = agxkit("sim", "--timeout", "0.2", "--allow-faults", "--",
                         BUILD / "tests/guest/random-ioctls",
                         *arguments.split()).stdout.splitlines()
    differences = [(line, *answers) for line, answers in enumerate(zip(on_vagx, on_shim), 1)
                   if answers[0] != answers[1]]
    assert differences[:20] == [] and len(on_vagx) == len(on_shim)

    # They got past the checks often enough to mean something.
    assert on_vagx.count("ASAHI_SUBMIT ok") > 100 and on_vagx.count("ASAHI_VM_BIND ok") > 100


def read_dump(name):
    """Gives a core dump's pages, each as its index and its bytes, and its notes."""
    data = gzip.decompress((RESULTS / f"{name}.dump.gz").read_bytes())
    records = capture_file.split(data)
    is_whole = capture_file.join(records, capture_file.CORE_DUMP_HEADER) == data
    assert is_whole and records[-1].type == Type.END
    return ([(PAGE.unpack_from(record.payload)[1], record.payload[PAGE.size:])
             for record in records if record.type == Type.PAGE],
            [record.payload for record in records if record.type == Type.NOTE])


def test_a_core_dump_holds_the_pages_that_were_touched(guest):
    pages, notes = read_dump("small")
    last_of_64_gib = (64 << 30) // PAGE_B - 1
    assert [page[:4] for index, page in pages if index == last_of_64_gib] == \
        [struct.pack("<I", MARK)]
    assert len(pages) < 8
    assert [b"unmapped address: write" in note for note in notes] == [True]


def test_a_core_dump_is_bounded_and_keeps_the_small_buffers(guest):
    (small, _), (large, notes) = read_dump("small"), read_dump("large")
    assert 63 << 20 < sum(PAGE.size + len(page) for _, page in large) <= 64 << 20
    assert b"left out" in notes[-1]
    assert {page for _, page in small} == {page for _, page in large}


def test_a_core_dump_opens_in_the_decoder(guest, tmp_path):
    (tmp_path / "dump").write_bytes(gzip.decompress((RESULTS / "small.dump.gz").read_bytes()))
    if CROSS:
        done = run(TOP / "tools/arm64/run", AGXKIT, "decode", tmp_path / "dump")
    else:
        done = agxkit("decode", tmp_path / "dump")
    assert "unmapped address: write" in done.stdout and "while_icmp" in done.stdout


def test_module_unloads_cleanly(guest):
    assert guest.startswith("exit status 0\n"), guest


@pytest.mark.parametrize("folder", [[], ["missing"], ["README.md"]])
def test_a_share_that_is_no_folder_is_refused(folder):
    done = run(TOP / "tools/vm/run", "--share", *folder, status=1, cwd=TOP)
    assert "--share needs a folder" in done.stderr
