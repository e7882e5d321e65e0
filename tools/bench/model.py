# SPDX-License-Identifier: MIT
"""The same GL program on stock Mesa on the model, and on llvmpipe, with warm shader caches.

A time is that of a long run less that of a short one, which leaves out start-up. `time` and
`threads` are by the clock, so they need an idle machine.
"""
import math
import re
import statistics
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import mesa
import piglit
from frame import Figure, Options, Row, Usage, geometric_mean, measure, require, substitute
from paths import AGXKIT, IN_ROOT, TOP

WORKLOADS = Path(__file__).parent / "workloads"
# Each has a reference picture in glmark2.
SCENES = ("shading:shading=phong", "texture:texture-filter=mipmap",
          "effect2d:kernel=0,1,0;1,-4,1;0,1,0;")
THREADS = 2
LONG_RUN_S = 2

Words = tuple[str | int | Path, ...]
LLVMPIPE: Words = ("env", "LIBGL_ALWAYS_SOFTWARE=1", f"LP_NUM_THREADS={THREADS}")

# Runs its work this many times, under a driver.
Program = Callable[[Words, int], Usage]


def model(threads: int) -> Words:
    return (AGXKIT, "sim", "--threads", threads, "--", "env", "GALLIUM_DRIVER=none")


def script(text: str, folder: Path) -> Program:
    """The lines between `# repeat` and `# end` are the work."""
    before, work, after = re.split(r"# (?:repeat|end)\n", text)

    def write(repeats: int) -> Path:
        path = folder / f"{threading.get_ident()}.shader_test"
        path.write_text(before + work * repeats + after)
        return path

    def program(driver: Words, repeats: int) -> Usage:
        return measure(*driver, IN_ROOT, "shader_runner", write(repeats), "-auto", "-fbo")

    expected = mesa.on_llvmpipe(write(2)).pixels
    alone, together = (mesa.on_asahi(write(2), "--threads", n).pixels for n in (1, THREADS))
    require(expected.std() > 10, "the picture is blank")
    require(mesa.agreement(expected, together) > 0.999, "the picture is not llvmpipe's")
    require((alone == together).all(), "the picture depends on the number of threads")
    return program


def terrain() -> str:
    """Each frame reads a pixel back, so that it is finished before the next clears it."""
    shaders, commands = (TOP / "examples/terrain.shader_test").read_text().split("[test]\n")
    frame = substitute(r"(?m)^(relative probe|tolerance).*\n", "", commands)
    return (substitute(r"SIZE \d+ \d+", "SIZE 1920 1080", shaders) +
            f"[test]\ntolerance 1 1 1 1\n# repeat\n{frame}probe rgb 0 0 0 0 0\n# end\n")


def glmark2(scene: str) -> Program:
    def run(driver: Words, *options: str) -> Usage:
        return measure(*driver, TOP / "tools/with-weston", IN_ROOT, "glmark2-wayland",
                       "--data-path", piglit.root() / "usr/share/glmark2", "--off-screen", *options)

    for driver, renderer in (LLVMPIPE, "llvmpipe"), (model(1), "G13"), (model(THREADS), "G13"):
        output = run(driver, "--validate", "-b", scene).stdout
        require(renderer in output, f"{renderer} did not run:\n{output}")
        require("Validation: Success" in output, f"{renderer} drew {scene} wrongly:\n{output}")
    return lambda driver, frames: run(driver, "-b", f"{scene}:duration=1000:nframes={frames}")


def extra_cost(program: Program, driver: Words, repeats: int) -> tuple[float, float]:
    """Seconds for each further repeat: by the clock, and of the processors."""
    short, long = program(driver, 1), program(driver, 1 + repeats)
    require("GPU fault" not in short.stderr + long.stderr, short.stderr + long.stderr)
    return (long.wall_s - short.wall_s) / repeats, (long.processor_s - short.processor_s) / repeats


def enough_repeats(program: Program, driver: Words) -> int:
    """So many that start-up's own spread does not show."""
    repeats = 1
    while (each_s := extra_cost(program, driver, repeats)[0]) * repeats < LONG_RUN_S / 5:
        repeats *= 5
    return math.ceil(LONG_RUN_S / each_s)


def side_by_side_s(program: Program, repeats: int) -> float:
    """What threads could gain on this machine: one-thread runs that share nothing, all at once."""
    with ThreadPoolExecutor(THREADS) as pool:
        costs = pool.map(lambda _: extra_cost(program, model(1), repeats)[0], range(THREADS))
        return statistics.mean(costs) / THREADS


def compare(options: Options, program: Program) -> list[Figure]:
    repeats = {driver: enough_repeats(program, driver)
               for driver in (LLVMPIPE, model(THREADS), model(1))}
    rounds = [[*(seconds for run in repeats.items() for seconds in extra_cost(program, *run)),
               side_by_side_s(program, repeats[model(1)])] for _ in range(options.rounds)]
    require(all(min(seconds) > 0 for seconds in rounds), "the machine is too busy")
    peer, peer_work, ours, our_work, alone, _, copies = zip(*rounds)
    return [Figure("time, ours / llvmpipe's", ours, peer, goal=10),
            Figure("processor time", our_work, peer_work),
            Figure(f"gain from {THREADS} threads", ours, alone, fewer=True),
            Figure(f"from {THREADS} processes", copies, alone, fewer=True)]


def run(options: Options) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        workloads: dict[str, Callable[[], Program]] = {
            "compute, alu": lambda: script((WORKLOADS / "alu.shader_test").read_text(), folder),
            "compute, memory":
                lambda: script((WORKLOADS / "memory.shader_test").read_text(), folder),
            "terrain, 1920x1080": lambda: script(terrain(), folder),
        }
        for scene in SCENES:
            workloads[f"glmark2, {scene.split(':')[0]}"] = partial(glmark2, scene)

        rows = []
        for workload, prepare in workloads.items():
            if options.wants(workload):
                rows.append(compare(options, prepare()))
                yield Row(workload, rows[-1])
    if len(rows) == len(workloads):
        yield Row("geometric mean", [geometric_mean(figures, goal)
                                     for figures, goal in zip(zip(*rows), (5, None, 1.7, None))])
