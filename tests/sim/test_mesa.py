"""`sim` names the driver that a run loaded, and `sim --mesa` runs the Mesa in a folder or fails."""
import json
import platform
import re
import shutil

import pytest

import own_mesa
from harness import AGXKIT, BUILD, IN_ROOT, TOP, agxkit, run

GL = IN_ROOT, "glinfo", "-auto", "-fbo"
VULKAN = IN_ROOT, "vulkaninfo", "--summary"
OPENCL = IN_ROOT, "clinfo", "--raw", "--prop", "CL_DRIVER_VERSION"
GBM = "env", "PIGLIT_PLATFORM=gbm", "WAFFLE_GBM_DEVICE=/dev/dri/renderD128", *GL
GLX = TOP / "tools/with-xwayland", *GL


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my [mesa]")
    own_mesa.build(folder / "source/build")
    own_mesa.install(folder / "prefix")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def stock():
    return own_mesa.stock()[1]


def some_of(top, folder, *patterns):
    """Links those of the prefix's libraries into a folder."""
    folder.mkdir(parents=True)
    for pattern in patterns:
        for library in (top / "prefix/lib").glob(pattern):
            (folder / library.name).symlink_to(library)
    return folder


def drivers(done):
    return re.findall(r"^agxkit: driver: (.*)", done.stderr, re.M)


def failure(*args):
    return re.search(r"^agxkit: failed: (.*)", agxkit("sim", *args, status=1).stderr, re.M)[1]


@pytest.mark.parametrize("folder", ["source/build", "prefix"])
@pytest.mark.parametrize("command, library", [
    (GL, "libgallium-"), (GBM, "libgallium-"), (GLX, "libgallium-"), (VULKAN, "libvulkan_asahi"),
    pytest.param(OPENCL, "libRusticlOpenCL", marks=pytest.mark.plain_build)],  # clinfo overflows
    ids=["egl", "gbm", "glx", "vulkan", "opencl"])
def test_each_api_runs_on_the_named_mesa(top, folder, command, library):
    done = agxkit("sim", "--mesa", folder, "--", "env", "-C", "/", *command, cwd=top)
    [driver] = drivers(done)
    assert driver.startswith(f"{top}/{folder}/") and library in driver
    assert own_mesa.VERSION in done.stdout


@pytest.mark.parametrize("libdir", ["lib64", f"usr/lib/{platform.machine()}-linux-gnu",
                                    "home/me/mesa/install/lib", "."])
def test_a_destdir_runs_its_own_files_whatever_its_manifests_name(top, stock, libdir, tmp_path):
    some_of(top, tmp_path / "root" / libdir, "libvulkan*")
    (tmp_path / "root/etc").mkdir()
    done = agxkit("sim", "--mesa", tmp_path / "root", "--", *VULKAN,
                  env={"VK_DRIVER_FILES": f"{stock}/../../share/vulkan/icd.d/asahi_icd.json"})
    assert drivers(done) == [f"{top}/prefix/lib/libvulkan_asahi.so"]


def test_a_build_folder_has_the_workarounds_of_its_source(top):
    done = agxkit("sim", "--mesa", top / "source/build", "--", IN_ROOT, "printenv",
                  "DRIRC_CONFIGDIR", status=1)
    assert done.stdout == f"{top}/source/src/util\n"


def test_each_driver_is_named_once_and_in_the_reports(stock, tmp_path):
    done = agxkit("sim", "--stats-json", tmp_path / "stats", "--findings-json", tmp_path / "found",
                  "sh", "-c", '"$@"; "$@" & "$0" vulkaninfo --summary; wait', IN_ROOT, *GL)
    expected = [str(stock / "libvulkan_asahi.so"), *map(str, stock.glob("libgallium-*.so"))]
    assert drivers(done) == expected
    for report in "stats", "found":
        assert json.loads((tmp_path / report).read_text())["drivers"] == expected
    assert not drivers(agxkit("sim", AGXKIT, "info"))


def test_trace_and_an_inner_run_inherit_it(top, tmp_path):
    done = agxkit("sim", "--mesa", top / "prefix", AGXKIT, "sim", "--chip", "G13D", AGXKIT, "trace",
                  "-o", tmp_path / "capture", "--", *GL)
    inner, outer = drivers(done)
    assert inner == outer and inner.startswith(f"{top}/prefix/")


def test_an_inner_run_can_name_another(top):
    done = agxkit("sim", "--mesa", top / "prefix", AGXKIT, "sim", "--mesa", top / "source/build",
                  *GL)
    assert drivers(done)[0].startswith(f"{top}/source/build/")


def test_a_driver_that_the_folder_lacks_fails_the_run(top, stock, tmp_path):
    only_gl = some_of(top, tmp_path / "gl/lib", "libgallium*", "libEGL*")
    assert f"another Mesa's Vulkan driver, {stock}/libvulkan_asahi.so: the Mesa that --mesa " \
        "names has none" in failure("--allow-software", "--mesa", only_gl.parent, *VULKAN)


def test_a_missing_glx_library_is_the_only_cause_given(top, tmp_path):
    """The stock one brings the stock driver with it."""
    lib = some_of(top, tmp_path / "lib", "libgallium*", "libEGL*")
    done = agxkit("sim", GLX[0], AGXKIT, "sim", "--mesa", lib, *GL, status=1)
    [line] = set(re.findall(r"^agxkit: failed: (.*)", done.stderr, re.M))
    assert "another Mesa's GLX library" in line and line.endswith("has none")


def test_a_program_that_chooses_another_mesa_fails_the_run(top, stock):
    line = failure("--mesa", top / "prefix", "env", "-u", "VK_DRIVER_FILES", "-u",
                   "LD_LIBRARY_PATH", *VULKAN)
    assert f"{stock}/libvulkan_asahi.so: the program, or what started it, has changed" in line


def test_a_driver_that_cannot_load_says_why(top, tmp_path):
    """piglit takes a missing driver for a reason to skip."""
    lib = some_of(top, tmp_path / "lib", "libvulkan*", "libEGL*")
    assert re.search(r"cannot load the EGL library.*: libgallium-99.*\.so: cannot open",
                     failure("--mesa", lib, *GL))


def test_a_run_that_loads_no_driver_does_not_pass(top):
    assert "no process loaded a driver" in failure("--mesa", top / "prefix", AGXKIT, "info")
    agxkit("sim", "--mesa", top / "prefix", "sh", "-c", "exit 77", status=77)


@pytest.mark.plain_build  # a sanitizer's own dlopen() hides the caller
def test_watching_dlopen_keeps_the_callers_search_path(tmp_path):
    run("cc", "-shared", "-xc", "-", "-o", tmp_path / "libplugin.so", input="")
    run("cc", "-xc", "-", "-o", tmp_path / "client", "-Wl,-rpath,$ORIGIN,--enable-new-dtags",
        input='#include <dlfcn.h>\nint main(void) { return !dlopen("libplugin.so", RTLD_NOW); }')
    agxkit("sim", tmp_path / "client")


def test_folders_that_are_refused(top, stock, tmp_path):
    def refusal(folder):
        done = agxkit("sim", "--mesa", folder, "echo", "ran", status=2)
        assert f"--mesa {folder}: " in done.stderr and not done.stdout
        return done.stderr

    assert "No such file" in refusal(tmp_path / "missing")
    for folder in top / "source", top, BUILD, AGXKIT:
        assert "it has no libgallium-*.so, libvulkan_asahi.so or" in refusal(folder)
    assert "another system's libc" in refusal(stock.parents[2])
    assert "with : or ;" in refusal(some_of(top, tmp_path / "a:b", "libvulkan*"))

    (tmp_path / "lib").mkdir()
    gallium = tmp_path / "lib/libgallium-1.so"
    shutil.copy(stock / "libgbm.so.1", gallium)
    assert f"{gallium} has no asahi driver" in refusal(tmp_path)
    whole = gallium.read_bytes()
    for data in b"", whole[:20], whole[:18] + b"\xf3\0" + whole[20:]:  # the last is for RISC-V
        gallium.write_bytes(data)
        assert f"{gallium} is no library for this machine" in refusal(tmp_path)
