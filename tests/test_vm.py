"""vagx in QEMU. The guest boots once and runs every script of tests/guest/."""
import fcntl
import os
import shutil
import uuid

import numpy
import pytest
from PIL import Image

import mesa
from harness import BUILD, TOP, run

pytestmark = pytest.mark.plain_build

SCRIPTS = sorted((TOP / "tests/guest").glob("*.sh"))
RESULTS = BUILD / "guest-results"


@pytest.fixture(scope="session")
def guest():
    """Whichever worker comes first boots the guest; the others wait for its results."""
    booted = RESULTS / os.environ.get("PYTEST_XDIST_TESTRUNUID", uuid.uuid4().hex)
    with open(BUILD / "guest-results.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not booted.exists():
            shutil.rmtree(RESULTS, ignore_errors=True)
            RESULTS.mkdir()
            booted.write_text("the guest timed out")
            done = run(TOP / "tools/vm/run", *os.environ.get("AGXKIT_VM_FLAGS", "").split(),
                       "--share", RESULTS, "env",
                       f"AGXKIT_RANDOM_IOCTLS={os.environ.get('AGXKIT_RANDOM_IOCTLS', '')}",
                       "tools/vm/run-scripts", *SCRIPTS, status=None, cwd=TOP,
                       timeout=7200 if "AGXKIT_VM_FLAGS" in os.environ else 1500)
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


def test_module_unloads_cleanly(guest):
    assert guest.startswith("exit status 0\n"), guest
