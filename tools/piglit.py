# SPDX-License-Identifier: MIT
"""piglit's cases in the test root, and how to run one on llvmpipe or on the model."""
import ast
import gzip
import json
import os
import re
import signal
import subprocess
import tempfile
import xml.etree.ElementTree as ET
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from paths import AGXKIT, IN_ROOT, TOP

PROFILES = ("quick_gl", "quick_shader")
PLATFORM = "surfaceless_egl"
TIMEOUT_S = 7200  # the longest cases take many minutes, even on an idle machine
ON_EVERY_DEVICE = {"spec@egl_ext_device_base@conformance"}  # draws on llvmpipe too, on purpose

# The lists of paths by which tools/in-root is told to use another Mesa than the root's.
MESA_PATHS = ("LD_LIBRARY_PATH", "LIBGL_DRIVERS_PATH", "GBM_BACKENDS_PATH", "XDG_DATA_DIRS",
              "__EGL_VENDOR_LIBRARY_DIRS", "__EGL_VENDOR_LIBRARY_FILENAMES",
              "VK_DRIVER_FILES", "VK_ADD_DRIVER_FILES", "VK_ICD_FILENAMES")


@dataclass(frozen=True)
class Case:
    name: str
    command: tuple[str, ...]
    env: dict[str, str]


@dataclass(frozen=True)
class Outcome:
    result: str  # piglit's pass, fail, warn or skip; or crash, timeout or fault
    output: str
    features: frozenset[str] = frozenset()


@cache
def root() -> Path:
    return Path(subprocess.check_output([TOP / "tools/test-root"], text=True).strip())


@cache
def source_dir() -> Path:
    return next(root().glob("usr/lib/*/piglit"))


def load_cases() -> dict[str, Case]:
    """Both quick profiles, without the cases that need a window system."""
    cases = {}
    for profile in PROFILES:
        with gzip.open(source_dir() / f"tests/{profile}.xml.gz") as xml:
            tests = ET.parse(xml).getroot()
        for test in tests:
            options = {o.attrib["name"]: ast.literal_eval(o.attrib["value"])
                       for o in test.findall("option") if o.attrib["name"] != "extensions"}
            env = {e.attrib["name"]: e.attrib["value"] for e in test.iter("env")}
            if PLATFORM not in options.get("require_platforms", [PLATFORM]) or \
                    PLATFORM in options.get("exclude_platforms", []):
                continue
            command = [str(source_dir() / word) if re.match("(generated_)?tests/", word) else word
                       for word in options["command"]]
            # This platform has no windows, so every case draws into a framebuffer object.
            cases[test.attrib["name"]] = Case(test.attrib["name"], (*command, "-auto", "-fbo"), env)
    return cases


def run(case: Case, on_model: bool, sim_options: tuple[str, ...] = ()) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        features = Path(folder, "features")
        features.touch()
        env = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
        env |= {"PIGLIT_PLATFORM": PLATFORM, "MESA_SHADER_CACHE_DISABLE": "true"}
        # The reference is always stock Mesa, or a bug that also broke the caller's llvmpipe would
        # stop its cases from counting.
        paths = {name: env.pop(name) for name in MESA_PATHS if name in env}
        if on_model:
            # The case runs in another folder, where a relative path would find nothing.
            env |= {name: ":".join(os.path.abspath(path) for path in value.split(":") if path)
                    for name, value in paths.items()}
            env |= {"AGXKIT_SIM_FEATURES": str(features)}
            launcher = [str(AGXKIT), "sim", "--threads=1", f"--timeout={TIMEOUT_S // 2}",
                        *sim_options, *["--allow-software"] * (case.name in ON_EVERY_DEVICE),
                        "--"]
        else:
            env |= {"LIBGL_ALWAYS_SOFTWARE": "1", "LP_NUM_THREADS": "0"}
            launcher = []

        with subprocess.Popen([*launcher, str(IN_ROOT), *case.command], cwd=folder,
                              env=env | case.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True, errors="replace",
                              start_new_session=True) as process:
            try:
                output = process.communicate(timeout=TIMEOUT_S)[0]
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGTERM)
                return Outcome("timeout", process.communicate()[0])
        return Outcome(verdict(process.returncode, output), output,
                       frozenset(features.read_text().splitlines()))


def verdict(status: int, output: str) -> str:
    """piglit notices neither a GPU fault nor a software renderer, but `agxkit sim` does."""
    results = re.findall(r'PIGLIT: (\{"result": .*\})', output)
    if not 0 <= status < 128:
        return "crash"
    if "agxkit: GPU fault" in output:
        return "fault"
    return str(json.loads(results[-1])["result"]) if results and not status else "fail"


def driver(on_model: bool, sim_options: tuple[str, ...] = ()) -> str:
    """The renderer and Mesa's version, after checking that it is the one intended."""
    output = run(Case("glinfo", ("glinfo", "-auto", "-fbo"), {}), on_model, sim_options).output
    found = dict(re.findall(r"GL_(RENDERER|VERSION) = (.*)", output))
    if ("G13" if on_model else "llvmpipe") not in found.get("RENDERER", ""):
        raise RuntimeError(f"the wrong driver ran:\n{output}")
    return f"{found['RENDERER']}, {found['VERSION']}"
