"""A prefix such as `meson install` makes of Mesa, from a marked copy of the test root's."""
import json
import platform
import re
import shutil

import piglit

VERSION = "99.0.0"


def install(prefix):
    """Gives its lib/. Both drivers report VERSION, and libgallium has another name than stock's."""
    stock = piglit.root() / f"usr/lib/{platform.machine()}-linux-gnu"
    [gallium] = stock.glob("libgallium-*.so")
    old = re.fullmatch(r"libgallium-(.*)\.so", gallium.name)[1]
    new = f"{VERSION}-devel".ljust(len(old), "0")[:len(old)]

    lib = prefix / "lib"
    for name in (gallium.name, "libEGL_mesa.so.0", "libGLX_mesa.so.0", "libgbm.so.1",
                 "gbm/dri_gbm.so", "libvulkan_asahi.so"):
        copy = lib / name.replace(old, new)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes((stock / name).read_bytes().replace(old.encode(), new.encode()))

    egl = prefix / "share/glvnd/egl_vendor.d"
    shutil.copytree(piglit.root() / "usr/share/glvnd/egl_vendor.d", egl)
    manifest = json.loads((piglit.root() / "usr/share/vulkan/icd.d/asahi_icd.json").read_text())
    manifest["ICD"]["library_path"] = str(lib / "libvulkan_asahi.so")
    icd = prefix / f"share/vulkan/icd.d/asahi_icd.{platform.machine()}.json"
    icd.parent.mkdir(parents=True)
    icd.write_text(json.dumps(manifest))
    return lib
