"""Folders such as meson makes of Mesa, from a marked copy of the test root's."""
import json
import platform
import re
import shutil

from commands import run
from paths import TOP

VERSION = "99.0.0"

# Each library, as installed in libdir, and the folder in which meson builds it.
LIBRARIES = {
    "libgallium-*.so": "src/gallium/targets/dri",
    "libEGL_mesa.so.0": "src/egl",
    "libGLX_mesa.so.0": "src/glx",
    "libgbm.so.1": "src/gbm",
    "gbm/dri_gbm.so": "src/gbm/backends/dri",
    "libvulkan_asahi.so": "src/asahi/vulkan",
    "libRusticlOpenCL.so.1": "src/gallium/targets/rusticl",
}


def stock():
    """The test root and its libdir."""
    root = TOP / run(TOP / "tools/test-root", "apps", timeout=1800).stdout.strip()
    return root, root / f"usr/lib/{platform.machine()}-linux-gnu"


def copy_libraries(folder_of):
    """The drivers report VERSION, and libgallium has another name than stock's."""
    root, lib = stock()
    [gallium] = lib.glob("libgallium-*.so")
    old = re.fullmatch(r"libgallium-(.*)\.so", gallium.name)[1]
    new = f"{VERSION}-devel".ljust(len(old), "0")[:len(old)]

    for pattern in LIBRARIES:
        [library] = lib.glob(pattern)
        copy = folder_of(pattern) / library.name.replace(old, new)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(library.read_bytes().replace(old.encode(), new.encode()))
    return root


def build(folder):
    """A build folder, whose source tree is the folder above it."""
    copy_libraries(lambda pattern: folder / LIBRARIES[pattern])
    (folder / "src/egl/libEGL_mesa.so.0.0.0.p").mkdir()
    (folder / "meson-info").mkdir()
    (folder / "meson-info/meson-info.json").write_text(
        json.dumps({"directories": {"source": str(folder.parent)}}))
    (folder.parent / "src/util").mkdir(parents=True)


def install(prefix):
    """A prefix with --libdir=lib."""
    root = copy_libraries(lambda pattern: (prefix / "lib" / pattern).parent)
    shutil.copytree(root / "usr/share/glvnd/egl_vendor.d", prefix / "share/glvnd/egl_vendor.d")
    manifest = json.loads((root / "usr/share/vulkan/icd.d/asahi_icd.json").read_text())
    manifest["ICD"]["library_path"] = str(prefix / "lib/libvulkan_asahi.so")
    icd = prefix / f"share/vulkan/icd.d/asahi_icd.{platform.machine()}.json"
    icd.parent.mkdir(parents=True)
    icd.write_text(json.dumps(manifest))
