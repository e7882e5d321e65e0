# SPDX-License-Identifier: MIT
"""`agxkit run` on one small script, over shader_runner on llvmpipe with no shader cache."""
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from frame import Figure, Options, Row, Usage, measure, require
from paths import AGXKIT, IN_ROOT
from piglit import source_dir

SCRIPTS = {
    "one rectangle": "glsl-1.20/execution/fs-do-while-scope",
    "tessellation": "arb_tessellation_shader/execution/sanity",
    "geometry shader": "glsl-1.50/execution/geometry-basic",
    "compute shader": "arb_compute_shader/execution/basic-ssbo",
    "GLSL 4.50": "glsl-4.50/execution/helper-invocation",
    "fine derivatives": "arb_derivative_control/execution/dfdx-fine",
    "GLSL ES": "glsl-es-3.00/execution/sanity",
}
LLVMPIPE = {"LIBGL_ALWAYS_SOFTWARE": "1", "MESA_SHADER_CACHE_DISABLE": "true"}


def passing(*command: str | Path) -> Usage:
    usage = measure(*command, env=LLVMPIPE)
    require('"result": "pass"' in usage.stdout, f"{command} did not pass")
    return usage


def on_llvmpipe(runner: str, script: Path) -> Usage:
    """Less the time that the test root's wrapper takes."""
    usage, wrapper = passing(IN_ROOT, runner, script, "-auto", "-fbo"), measure(IN_ROOT, "true")
    return replace(usage, wall_s=usage.wall_s - wrapper.wall_s,
                   processor_s=usage.processor_s - wrapper.processor_s)


def run(options: Options) -> Iterator[Row]:
    for name, stem in SCRIPTS.items():
        if not options.wants(name):
            continue
        script = source_dir() / f"tests/spec/{stem}.shader_test"
        runner = "shader_runner_gles3" if "-es-" in stem else "shader_runner"
        ours, peer = options.alternate(
            partial(passing, AGXKIT, "run", "--device", "model", script),
            partial(on_llvmpipe, runner, script))
        yield Row(name, [
            Figure("time", [u.wall_s for u in ours], [u.wall_s for u in peer], goal=1),
            Figure("processor time", [u.processor_s for u in ours], [u.processor_s for u in peer])])
