"""tools/in-root and tools/conformance.py run the Mesa that the caller names, and no other."""
import re
import shutil
import sys

import pytest

import own_mesa
import piglit
from harness import IN_ROOT, TOP, agxkit, run

GL = ("glinfo", "-auto", "-fbo")
VULKAN = ("vulkaninfo", "--summary")
DRIVER = re.compile(r"libgallium|_mesa\.so|libgbm|dri_gbm|libvulkan_asahi")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mesa")
    own_mesa.install(folder)
    yield folder
    shutil.rmtree(folder)


def loaded(command, env):
    """The files of Mesa that the dynamic loader started."""
    done = agxkit("sim", "--", "env", "LD_DEBUG=libs", IN_ROOT, *command,
                  env={name: str(value) for name, value in env.items()})
    return {path for path in re.findall(r"calling init: (.*)", done.stderr) if DRIVER.search(path)}


def assert_all_under(folder, paths):
    assert paths and all(path.startswith(f"{folder}/") for path in paths), paths


@pytest.mark.parametrize("command", [GL, VULKAN], ids=["gl", "vulkan"])
def test_the_library_path_chooses_the_mesa(prefix, command):
    assert_all_under(piglit.root(), loaded(command, {}))
    assert_all_under(prefix, loaded(command, {"LD_LIBRARY_PATH": f"/missing::{prefix}/lib"}))


def test_gbm_loads_no_stock_backend_beside_it(prefix):
    paths = loaded(GL, {"LD_LIBRARY_PATH": prefix / "lib", "PIGLIT_PLATFORM": "gbm",
                        "WAFFLE_GBM_DEVICE": "/dev/dri/renderD128"})
    assert f"{prefix}/lib/gbm/dri_gbm.so" in paths
    assert_all_under(prefix, paths)


@pytest.mark.parametrize("name", ["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "VK_ADD_DRIVER_FILES",
                                  "XDG_DATA_DIRS"])
def test_each_way_to_name_a_vulkan_driver_replaces_stock_honeykrisp(prefix, name):
    [manifest] = prefix.glob("share/vulkan/icd.d/*")
    value = f"{prefix}/share/:/usr/share" if name == "XDG_DATA_DIRS" else manifest
    assert loaded(VULKAN, {name: value}) == {f"{prefix}/lib/libvulkan_asahi.so"}


@pytest.mark.parametrize("name", ["GBM_BACKENDS_PATH", "LIBGL_DRIVERS_PATH",
                                  "__EGL_VENDOR_LIBRARY_DIRS", "__EGL_VENDOR_LIBRARY_FILENAMES"])
def test_the_callers_search_paths_are_kept(name):
    assert run(IN_ROOT, "printenv", name, env={name: "/mine"}).stdout == "/mine\n"


def test_a_desktops_data_folders_do_not_bring_in_the_hosts_layers():
    done = run(IN_ROOT, "printenv", "XDG_DATA_DIRS",
               env={"XDG_DATA_DIRS": "/usr/local/share/:/usr/share/"})
    assert done.stdout == f"{piglit.root()}/usr/share\n"


@pytest.mark.usefixtures("prefix")  # for a root with rusticl, whose library is preloaded
def test_a_program_built_with_address_sanitizer_runs(tmp_path):
    run("cc", "-fsanitize=address", "-xc", "-", "-o", tmp_path / "program", input="int main() {}")
    run(IN_ROOT, tmp_path / "program", env={"ASAN_OPTIONS": "detect_leaks=0"})


def test_a_folder_with_another_libc_is_refused():
    with open("/proc/self/maps") as maps:
        folder = re.search(r"(/.*)/libc\.so\.6", maps.read())[1]
    done = run(IN_ROOT, "true", env={"LD_LIBRARY_PATH": folder}, status=1)
    assert f"LD_LIBRARY_PATH names {folder}" in done.stderr


def test_piglit_runs_the_callers_mesa_against_stock_llvmpipe(prefix):
    """The path is relative, though each case runs in a folder of its own."""
    done = run(sys.executable, "-B", TOP / "tools/conformance.py", "--match", "@basic-global-id$",
               cwd=prefix, env={"LD_LIBRARY_PATH": "lib"})
    marked = {role: own_mesa.VERSION in driver
              for role, driver in re.findall(r"^(model|reference): (.*)", done.stderr, re.M)}
    assert marked == {"model": True, "reference": False}
