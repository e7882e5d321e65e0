"""Whole applications on the model: Vulkan and OpenCL programs, zink, and Wayland and X11 clients.

Each also runs on Mesa's software driver, which is the evidence for what to expect.
"""
import json
import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy
import pytest
from PIL import Image

import mesa
from harness import AGXKIT, BUILD, IN_ROOT, TOP, run

VULKAN = BUILD / "tests/vulkan/vulkan-tests"
VULKAN_TESTS = run(VULKAN, "--list").stdout.split()
WITH_WESTON = TOP / "tools/with-weston"
WITH_XWAYLAND = TOP / "tools/with-xwayland"
OPENCL = IN_ROOT, "cl-program-tester", TOP / "tests/data/kernels.cl"
PASS = 'PIGLIT: {"result": "pass" }'


@pytest.fixture(scope="module", autouse=True)
def root():
    return run(TOP / "tools/test-root", "apps", timeout=1800).stdout.strip()


@pytest.fixture(autouse=True)
def each_instruction_encodes_back(tmp_path_factory, monkeypatch):
    """The features go to a file of the caller's, if there is one, to extend the envelope."""
    default = tmp_path_factory.mktemp("envelope") / "features"
    features = Path(os.environ.get("AGXKIT_SIM_FEATURES", default))
    features.touch()
    monkeypatch.setenv("AGXKIT_SIM_FEATURES", str(features))
    yield
    assert "error:" not in features.read_text()


def counted(stats, *options):
    """The start of a command that runs on the model. Inside another, it shares that one's GPU."""
    return [AGXKIT, "sim", *options, "--strict", "--stats-json", stats, "--"]


def instructions(stats, stage=None):
    return sum(entry["instructions"] for entry in json.loads(stats.read_text())["work"]
               if stage in (None, entry["stage"]))


def drivers(stats):
    """As in libgallium, with no version."""
    paths = json.loads(stats.read_text())["drivers"]
    return {re.match(r"\w+", Path(path).name)[0] for path in paths}


def assert_no_fault(errors):
    """Mesa never looks at a job's status, so a fault shows only here."""
    assert not re.search(r"agxkit: (GPU fault|broken rule).*", errors), errors[-4000:]


def run_vulkan(device, name, *prefix):
    done = run(*prefix, IN_ROOT, VULKAN, device, name)
    assert f"[       OK ] {name}\n" in done.stdout
    devices = re.findall(r"^device: (.*)", done.stdout, re.M)
    assert devices and all(device in each for each in devices)
    return done


@pytest.mark.parametrize("name", VULKAN_TESTS)
def test_honeykrisp(name, tmp_path):
    stats = tmp_path / "stats.json"
    assert_no_fault(run_vulkan("Apple M1 (G13G", name, *counted(stats)).stderr)
    assert instructions(stats)


@pytest.mark.parametrize("options", ["--reorder 3", "--soft-faults --threads 1"])
def test_honeykrisp_under_other_settings(options):
    done = run(AGXKIT, "sim", "--strict", *options.split(), "--", IN_ROOT, VULKAN, "G13G", "*")
    assert re.findall(r"^\[ +OK \] (.*)", done.stdout, re.M) == VULKAN_TESTS
    assert_no_fault(done.stderr)


# Without a kernel driver, lavapipe cannot export semaphores.
@pytest.mark.parametrize("name", [name for name in VULKAN_TESTS if not name.startswith("sharing")])
def test_lavapipe(name):
    run_vulkan("llvmpipe", name)


def test_rusticl(tmp_path):
    stats = tmp_path / "stats.json"
    done = run(*counted(stats), *OPENCL)
    assert PASS in done.stdout and done.stdout.count('"pass"}}') == 3
    assert "Device: Apple M1 (G13G" in done.stdout
    assert instructions(stats, "compute") and drivers(stats) == {"libRusticlOpenCL"}


def test_opencl_on_llvmpipe_gives_the_same_results_and_fails_the_run():
    done = run(AGXKIT, "sim", *OPENCL, env={"RUSTICL_ENABLE": "llvmpipe"}, status=1)
    assert PASS in done.stdout
    assert re.search(r"failed: .* ran on llvmpipe \(LLVM.*RUSTICL_ENABLE=asahi", done.stderr)


@pytest.mark.parametrize("program, status", [("clinfo", 0), ("cl-api-create-command-queue", 1)])
def test_another_opencl_device_may_be_listed_but_not_used(program, status):
    done = run(AGXKIT, "sim", IN_ROOT, program, env={"RUSTICL_ENABLE": "asahi,llvmpipe"},
               status=status)
    assert "llvmpipe" in done.stdout and "Apple M1" in done.stdout
    assert ("another device was chosen" in done.stderr) == bool(status)


@pytest.mark.parametrize("script", ["examples/curves", "examples/sphere", "tests/data/textured"])
def test_zink_on_honeykrisp(script, tmp_path):
    stats = tmp_path / "stats.json"
    done = run(*counted(stats), IN_ROOT, "shader_runner", TOP / f"{script}.shader_test", "-auto",
               "-fbo", env={"MESA_LOADER_DRIVER_OVERRIDE": "zink"})
    assert PASS in done.stdout
    assert instructions(stats, "fragment") and drivers(stats) == {"libgallium", "libvulkan_asahi"}


class Llvmpipe:
    renderer = "llvmpipe"
    vulkan_driver = "lvp_icd.json"
    server = ["env", "LIBGL_ALWAYS_SOFTWARE=1"]
    client = []

    def check(self):
        """The renderer's name says all."""


class Model:
    renderer = "Apple M1 (G13G"
    vulkan_driver = "asahi_icd.json"

    def __init__(self, folder):
        self.both_stats, self.client_stats = folder / "both.json", folder / "client.json"
        # A client is killed once its screenshot is taken.
        self.server = counted(self.both_stats, "--allow-unfinished")
        self.client = counted(self.client_stats)

    def check(self):
        """Both the client and Weston shaded pixels."""
        assert 0 < instructions(self.client_stats, "fragment") < \
            instructions(self.both_stats, "fragment")


@contextmanager
def weston(driver):
    """Gives the environment of a client."""
    with subprocess.Popen([*driver.server, WITH_WESTON, "sh", "-c", "env -0; echo; echo end; cat"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True) as server:
        variables = ""
        while not variables.endswith("\0\nend\n"):
            line = server.stdout.readline()
            assert line, server.stderr.read()
            variables += line
        yield dict(variable.split("=", 1) for variable in variables.split("\0")[:-1])
        errors = server.communicate(timeout=60)[1]
    assert server.returncode == 0, errors
    assert f"Weston renders on {driver.renderer}" in errors
    assert_no_fault(errors)


def glmark2(root, *options):
    return [IN_ROOT, "glmark2-wayland", "--data-path", f"{root}/usr/share/glmark2", *options]


def verdicts(driver, root):
    with weston(driver) as env:
        done = run(*driver.client, *glmark2(root, "--validate"), env=env)
    assert re.search(r"GL_RENDERER: +(.*)", done.stdout)[1].startswith(driver.renderer)
    assert_no_fault(done.stderr)
    driver.check()
    return re.findall(r"^(\[.*): Validation: (\w+)$", done.stdout, re.M)


def test_glmark2_gives_llvmpipes_verdicts(root, tmp_path):
    expected = verdicts(Llvmpipe(), root)
    assert sum(verdict == "Success" for _, verdict in expected) >= 27
    assert verdicts(Model(tmp_path), root) == expected


def attached_kinds(protocol):
    """For each frame in a WAYLAND_DEBUG log, the interface that made its buffer."""
    kinds = {}
    for line in protocol.splitlines():
        if made := re.search(r"(\w+)#\d+\.create\w*\(new id wl_buffer#(\d+)", line):
            kinds[made[2]] = made[1]
        elif attached := re.search(r"\.attach\(wl_buffer#(\d+)", line):
            yield kinds[attached[1]]


def screenshot(driver, folder, command, env):
    """What Weston shows once the client is on its third frame."""
    folder.mkdir()
    protocol = ""
    with weston(driver) as inherited:
        inherited["XDG_PICTURES_DIR"] = str(folder)
        with subprocess.Popen([*driver.client, *command], text=True, stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE,
                              env={**inherited, **env, "WAYLAND_DEBUG": "client"}) as client:
            try:
                while protocol.count(".attach(") < 3:
                    line = client.stderr.readline()
                    assert line, protocol[-4000:]
                    protocol += line
                run(IN_ROOT, "weston-screenshooter", env=inherited, cwd=folder)
            finally:
                client.terminate()
            protocol += client.stderr.read()
    assert_no_fault(protocol)
    driver.check()
    if isinstance(driver, Model):
        assert set(attached_kinds(protocol)) == {"zwp_linux_buffer_params_v1"}  # dma-bufs
    [picture] = folder.glob("*.png")
    return numpy.array(Image.open(picture).convert("RGB"))


def screenshots(root, folder, command):
    for driver in Llvmpipe(), Model(folder):
        icd = os.path.join(root, "usr/share/vulkan/icd.d", driver.vulkan_driver)
        yield screenshot(driver, folder / type(driver).__name__, command, {"VK_DRIVER_FILES": icd})


def test_weston_shows_what_a_gl_client_drew(root, tmp_path):
    """--validate presents no frames, so a still scene tests the way to the compositor."""
    expected, shown = screenshots(root, tmp_path, glmark2(root, "-b", "effect2d:duration=600"))
    assert expected.std() > 10
    assert mesa.agreement(expected, shown) > 0.999


def test_weston_shows_what_a_vulkan_client_drew(root, tmp_path):
    """The cube spins, so only its colours can be compared, not its pixels."""
    expected, shown = screenshots(root, tmp_path, [IN_ROOT, "vkcube", "--wsi", "wayland"])
    for pixels in expected, shown:
        assert pixels.any(axis=2).sum() == 500 * 500

    def grey(pixels):
        return (pixels == 51).all(axis=2).sum()

    def label(pixels):
        return pixels[pixels[..., 2].astype(int) - pixels[..., 0] > 20]

    assert grey(shown) == pytest.approx(grey(expected), rel=0.1)
    assert len(label(shown)) == pytest.approx(len(label(expected)), rel=0.3)
    assert label(shown).mean(axis=0) == pytest.approx(label(expected).mean(axis=0), abs=12)


def test_with_weston_exits_as_its_command_does_and_leaves_nothing(tmp_path):
    done = run(*Llvmpipe.server, WITH_WESTON, "sh", "-c", 'echo "$XDG_RUNTIME_DIR"; exit 3',
               status=3, env={"TMPDIR": str(tmp_path)})
    assert done.stdout.startswith(str(tmp_path))
    assert not list(tmp_path.iterdir())


def test_with_weston_reports_a_compositor_that_cannot_start():
    done = run(WITH_WESTON, "echo", "ran", status=1,
               env={"__EGL_VENDOR_LIBRARY_FILENAMES": os.devnull})
    assert "Weston failed" in done.stderr and "EGL" in done.stderr
    assert not done.stdout


@pytest.mark.parametrize("command, env, server_first", [
    (["shader_runner", TOP / "examples/curves.shader_test"], {}, False),
    (["shader_runner", TOP / "examples/curves.shader_test"], {"PIGLIT_PLATFORM": "x11_egl"}, False),
    # The server copies, and the client reads the front buffer. Mesa sometimes lets them race:
    # docs/mesa-bugs.md#implicit-sync-is-not-atomic
    (["glx-copy-sub-buffer"], {"AGXKIT_WAIVE": "unordered-commands"}, True),
], ids=["glx", "egl", "copy"])
def test_gl_under_xwayland(command, env, server_first, tmp_path):
    model = Model(tmp_path)
    if server_first:  # a client that runs ahead of the server reads black
        model.server = ["taskset", "-c", min(os.sched_getaffinity(0)), *model.server]
        model.client = ["chrt", "--idle", "0", *model.client]
    done = run(*model.server, WITH_XWAYLAND, *model.client, IN_ROOT, *command, "-auto", env=env)
    assert PASS in done.stdout
    assert instructions(model.client_stats) and drivers(model.client_stats) == {"libgallium"}


def test_vulkan_presents_to_xwayland(tmp_path):
    model = Model(tmp_path)
    run(*model.server, WITH_XWAYLAND, *model.client, IN_ROOT, "vkcube", "--wsi", "xcb", "--c", "3")
    model.check()


def test_xwayland_admits_only_the_command_and_exits_as_it_does():
    done = run(*Llvmpipe.server, WITH_XWAYLAND, "sh", "-c", '"$@"; XAUTHORITY=/ "$@"; exit 3', "sh",
               IN_ROOT, "glinfo", "-auto", status=3)
    assert done.stdout.count("GL_RENDERER") == 1 and "Authorization required" in done.stderr
