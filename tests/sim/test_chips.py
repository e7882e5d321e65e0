"""Stock Mesa and our stack, on each chip that the model can be."""
import json
import sys

import pytest

from harness import AGXKIT, BUILD, IN_ROOT, TOP, agxkit, run
from scenes import on_agxkit, run_scripts

SCRIPT = TOP / "tests/data/every-chip.shader_test"
CHIPS = {"G13G": ("M1", 0x8103, 1), "G13S": ("M1 Pro", 0x6000, 2), "G13C": ("M1 Max", 0x6001, 4),
         "G13D": ("M1 Ultra", 0x6002, 8), "G14G": ("M2", 0x8112, 1), "G14S": ("M2 Pro", 0x6020, 2),
         "G14C": ("M2 Max", 0x6021, 4), "G14D": ("M2 Ultra", 0x6022, 8)}
every_chip = pytest.mark.parametrize("chip", CHIPS)
# One for each combination of the launch's form and the atomics' bits.
every_form = pytest.mark.parametrize("chip", ["G13G", "G13D", "G14C", "G14D"])


def on_chip(chip, *command, **options):
    return agxkit("sim", "--strict", "--chip", chip, "--", *command, **options)


def assert_took_the_chip_s_paths(features, chip):
    used = set(features.read_text().splitlines())
    coherent = 3 if chip in ("G13S", "G13C", "G13D", "G14D") else 1
    assert {"stack_adjust", "stack_map", f"device_atomic coherent={coherent}"} <= used
    assert ("cdm_launch_g14x" in used) == (chip in ("G14S", "G14C", "G14D"))


@every_chip
def test_parameters(chip):
    product, chip_id, clusters = CHIPS[chip]
    done = on_chip(chip.lower(), AGXKIT, "info", "--json", "--strict")
    info = json.loads(done.stdout)
    assert (info["gpu"][:4], info["chip_id"], info["num_clusters_total"]) == \
        (chip, chip_id, clusters)
    assert done.stderr.count(f"Apple {product} ({chip})") == 2


@every_chip
@pytest.mark.parametrize("outer", [[], ["sim", "--chip", "G13S", "--", AGXKIT]],
                         ids=["alone", "nested"])
def test_sysfs_names_the_chip(chip, outer):
    uevent = agxkit(*outer, "sim", "--chip", chip, "--", "cat",
                    "/sys/class/drm/renderD128/device/uevent").stdout
    assert [line for line in uevent.splitlines() if line.startswith("OF_COMPATIBLE")] == \
        [f"OF_COMPATIBLE_0=apple,agx-t{CHIPS[chip][1]:x}",
         f"OF_COMPATIBLE_1=apple,agx-{chip.lower()}", "OF_COMPATIBLE_N=2"]


def test_an_unknown_chip():
    done = on_chip("G15G", "true", status=2)
    assert "G13 or G14 and then G, S, C or D, not 'G15G'" in done.stderr


@pytest.mark.parametrize("recorded, other, text", [
    ("G14C", "G14G", "a G14G has no cdm_launch_g14x"),
    ("G13G", "G14S", "a G14S needs cdm_launch_g14x")])
def test_a_stream_in_another_chip_s_form_is_named(recorded, other, text, tmp_path):
    capture = tmp_path / "squares.agx"
    on_chip(recorded, AGXKIT, "trace", "-o", capture, "--", AGXKIT, "run",
            TOP / "examples/bare/squares.shader_test")
    assert ("cdm_launch_g14x" in agxkit("decode", capture).stdout) == (recorded == "G14C")
    agxkit("replay", "--verify", "--strict", capture)
    assert text in agxkit("replay", "--chip", other, capture, status=1).stderr


@every_form
def test_a_script_s_own_launch_suits_the_chip(chip):
    run_scripts(TOP / "examples/bare/triangle.shader_test", "--chip", chip)


@every_chip
def test_mesa(chip, tmp_path):
    done = on_chip(chip, IN_ROOT, "shader_runner", SCRIPT, "-auto", "-fbo",
                   env={"AGXKIT_SIM_FEATURES": str(tmp_path / "features")})
    assert 'PIGLIT: {"result": "pass" }' in done.stdout and "GPU fault" not in done.stderr
    assert_took_the_chip_s_paths(tmp_path / "features", chip)


@every_form
def test_honeykrisp(chip):
    done = on_chip(chip, IN_ROOT, BUILD / "tests/vulkan/vulkan-tests", chip, "*")
    assert "GPU fault" not in done.stderr


@every_form
@pytest.mark.parametrize("path", ["vdm", "prefix-sum"])
def test_our_stack(chip, path, tmp_path):
    run_scripts(SCRIPT, "--chip", chip, "--tess-path", path,
                env={"AGXKIT_SIM_FEATURES": str(tmp_path / "features")})
    assert_took_the_chip_s_paths(tmp_path / "features", chip)


@every_form
@pytest.mark.parametrize("binary", ["asahi_params", "asahi_compute"])
def test_igt(chip, binary):
    assert "GPU fault" not in on_chip(chip, BUILD / "igt-tests" / binary).stderr


@pytest.mark.parametrize("binary", ["asahi_render", "asahi_vdm", "asahi_tessellation"])
def test_igt_through_partial_renders(binary):
    done = agxkit("sim", "--strict", "--chip", "G13D", "--partial-renders", 1, "--",
                  BUILD / "igt-tests" / binary)
    assert "GPU fault" not in done.stderr


@every_form
def test_both_stacks_through_partial_renders(chip):
    options = ["--chip", chip, "--partial-renders", 7]
    run_scripts(SCRIPT, *options)
    done = agxkit("sim", "--strict", *options, "--", IN_ROOT, "shader_runner", SCRIPT, "-auto",
                  "-fbo")
    assert 'PIGLIT: {"result": "pass" }' in done.stdout and "GPU fault" not in done.stderr


def test_the_ioctl_example_has_both_forms():
    text = (TOP / "examples/ioctl/dispatch.ioctl").read_text()
    done = agxkit("ioctl", "--chip=G14S", "-", input=text, status=1)
    assert "a G14S needs cdm_launch_g14x" in done.stderr
    agxkit("ioctl", "--chip=G14S", "--strict", "-", input=text.replace("# WRITE", "WRITE"))


def test_an_example_is_the_same_picture_on_an_m2_ultra():
    script = TOP / "examples/tiles.shader_test"
    assert (on_agxkit(script, "--chip=G14D").pixels == on_agxkit(script).pixels).all()


# `make test-chips` runs the rest.

@pytest.mark.sweep
@pytest.mark.parametrize("script", sorted((TOP / "examples").rglob("*.shader_test")),
                         ids=lambda path: path.stem)
def test_sweep_examples(script):
    first, *others = (on_agxkit(script, "--chip", chip).pixels for chip in CHIPS)
    assert [(pixels == first).all() for pixels in others] == [True] * len(others)


@pytest.mark.sweep
@every_chip
def test_sweep_piglit_slice(chip):
    done = run(sys.executable, "-B", TOP / "tools/conformance.py", "--jobs=1", "--strict",
               f"--sim=chip={chip}", TOP / "tests/data/piglit-slice.txt", timeout=1800)
    assert f"({chip} " in done.stderr and done.stdout.splitlines()[1].split()[-1] == "100.0%"
    print(chip, done.stdout.splitlines()[1])


@pytest.mark.sweep
@every_chip
def test_sweep_igt(chip):
    """Only the subtests for vagx may skip."""
    done = agxkit("sim", "--strict", "--chip", chip, "--timeout=10", "--", TOP / "igt-tests/run")
    only_vagx = run(BUILD / "igt-tests/asahi_vagx", "--list-subtests").stdout.split()
    assert f" passed, {len(only_vagx)} skipped, 0 failed" in done.stdout
    print(chip, done.stdout.splitlines()[-1])
