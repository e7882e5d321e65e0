"""Whole programs, recorded, replayed and decoded. `make test-captures` takes all of the cases."""
import shlex

import numpy
import pytest

import piglit
from captures import assert_replays_and_decodes, pixels, replay, trace
from harness import AGXKIT, BUILD, IN_ROOT, TOP, agxkit, run

PIGLIT_CASES = [line for line in (TOP / "tests/data/piglit-captures.txt").read_text().splitlines()
                if not line.startswith("#")]


def test_the_demo(tmp_path):
    path = tmp_path / "demo.agx"
    trace(path, AGXKIT, "run", TOP / "examples/terrain.shader_test", "--png", tmp_path / "run.png")
    assert_replays_and_decodes(path)
    replay(path, "--png=pictures", "--flip")
    assert (pixels(tmp_path / "pictures/submit0001-render1-colour0.png") ==
            pixels(tmp_path / "run.png")).all()
    assert len(numpy.unique(pixels(tmp_path / "pictures/submit0001-render1-depth.png"))) > 2


@pytest.mark.parametrize("name", [
    pytest.param(name, marks=pytest.mark.sweep) if i % 12 else name
    for i, name in enumerate(PIGLIT_CASES)])
def test_piglit_on_stock_mesa(name, tmp_path):
    """A third have soft faults, as on hardware: the replay must turn them on by itself."""
    launcher = [AGXKIT, "trace", "-o", tmp_path / "case.agx", "--", IN_ROOT]
    agxkit("conform", "--piglit", piglit.source_dir(), "--case", name, "-o", tmp_path / "run",
           "--launcher", shlex.join(map(str, launcher)),
           *["--soft-faults"] * (PIGLIT_CASES.index(name) % 3 == 0))
    assert_replays_and_decodes(tmp_path / "case.agx")


def test_vulkan(pytestconfig, tmp_path):
    run(TOP / "tools/test-root", "apps", timeout=1800)
    trace(tmp_path / "vulkan.agx", IN_ROOT, BUILD / "tests/vulkan/vulkan-tests", "G13G",
          "*" if pytestconfig.getoption("sweep") else "tessellation*")
    assert_replays_and_decodes(tmp_path / "vulkan.agx")


def test_a_capture_of_version_1_still_opens(tmp_path):
    path = TOP / "tests/data/triangle-v1.agx"
    assert "draw count=3 instances=1 start=0 (written by the GPU)" in agxkit("decode", path).stdout
    agxkit("replay", "--device=model", "--tolerance=0", "--png", tmp_path, path)
    assert tuple(pixels(tmp_path / "submit0001-render1-colour0.png")[32, 32]) == (0, 255, 0, 255)


def test_a_compressed_image_with_a_plain_body_still_verifies():
    """The first release stored compressed tiles unencoded, and so do its captures."""
    result = agxkit("replay", "--device=model", "--verify", TOP / "tests/data/compressed-v1.agx")
    assert "2 run, 0 failed, 2 identical" in result.stdout
