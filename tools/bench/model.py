# SPDX-License-Identifier: MIT
"""The same program on stock Mesa on the model, and on llvmpipe or lavapipe, with warm caches.

A time is that of a long run less that of a short one, which leaves out start-up. All but
`processor time` are by the clock, so they need an idle machine.
"""
import math
import re
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import mesa
import piglit
from frame import Figure, Options, Row, Usage, geometric_mean, measure, require, substitute
from paths import AGXKIT, BUILD, IN_ROOT, TOP

WORKLOADS = Path(__file__).parent / "workloads"
THREADS = 2
LONG_RUN_S = 2
BRIEF_RUN_S = 0.5
WORKLOAD_GOAL = 2.5
MEAN_GOALS = (1.2, None, 1.7, None)

Words = tuple[str | int | Path, ...]


@dataclass(frozen=True)
class Driver:
    name: str  # part of its device's
    launcher: Words
    manifest: str

    def run(self, *command: str | int | Path) -> Usage:
        manifest = piglit.root() / "usr/share/vulkan/icd.d" / self.manifest
        return measure(*self.launcher, *command, env={"VK_DRIVER_FILES": str(manifest)})


LLVMPIPE = Driver("llvmpipe", ("env", "LIBGL_ALWAYS_SOFTWARE=1", f"LP_NUM_THREADS={THREADS}"),
                  "lvp_icd.json")


def model(threads: int) -> Driver:
    return Driver("G13", (AGXKIT, "sim", "--threads", threads, "--", "env", "GALLIUM_DRIVER=none"),
                  "asahi_icd.json")


@dataclass(frozen=True)
class Workload:
    run: Callable[[Driver, int], tuple[Usage, float]]  # of a length; also gives the work done
    check: Callable[[], None]


def script(text: str, folder: Path) -> Workload:
    """The lines between `# repeat` and `# end` are the work."""
    before, work, after = re.split(r"# (?:repeat|end)\n", text)

    def write(repeats: int) -> Path:
        path = folder / f"{threading.get_ident()}.shader_test"
        path.write_text(before + work * repeats + after)
        return path

    def check() -> None:
        expected = mesa.on_llvmpipe(write(2)).pixels
        alone, together = (mesa.plain_picture(write(2), "--threads", n) for n in (1, THREADS))
        require(expected.std() > 10, "the picture is blank")
        require(mesa.agreement(expected, together) > 0.999, "the picture is not llvmpipe's")
        require((alone == together).all(), "the picture depends on the number of threads")

    return Workload(lambda driver, repeats: (
        driver.run(IN_ROOT, "shader_runner", write(repeats), "-auto", "-fbo"), repeats), check)


def terrain() -> str:
    """Each frame reads a pixel back, so that it is finished before the next clears it."""
    shaders, commands = (TOP / "examples/terrain.shader_test").read_text().split("[test]\n")
    frame = substitute(r"(?m)^(relative probe|tolerance).*\n", "", commands)
    return (substitute(r"SIZE \d+ \d+", "SIZE 1920 1080", shaders) +
            f"[test]\ntolerance 1 1 1 1\n# repeat\n{frame}probe rgb 0 0 0 0 0\n# end\n")


def printing(run: Callable[[Driver], Usage], text: str) -> Callable[[], None]:
    """Checks that a program prints this on each driver, and that driver's name."""
    def check() -> None:
        for driver in LLVMPIPE, model(1), model(THREADS):
            output = run(driver).stdout
            require(driver.name in output and text in output,
                    f"expected '{driver.name}' and '{text}' in:\n{output}")

    return check


def glmark2(scene: str, verdict: str = "Success") -> Workload:
    """The verdict is Unknown for a scene of which glmark2 has no reference."""
    def run(driver: Driver, *options: str) -> Usage:
        return driver.run(TOP / "tools/with-weston", IN_ROOT, "glmark2-wayland", "--data-path",
                          piglit.root() / "usr/share/glmark2", "--off-screen", *options)

    return Workload(
        lambda driver, n: (run(driver, "-b", f"{scene}:duration=1000:nframes={n}"), n),
        printing(lambda driver: run(driver, "--validate", "-b", scene), f"Validation: {verdict}"))


def vkmark(scene: str) -> Workload:
    """It takes a time to run for, and no number of frames."""
    def run(driver: Driver, length: int) -> tuple[Usage, float]:
        folder, duration_s = piglit.root() / "usr", length / 100
        usage = driver.run(IN_ROOT, "vkmark", "--winsys", "headless", "--winsys-dir",
                           next(folder.glob("lib/*/vkmark")), "--data-dir", folder / "share/vkmark",
                           "-b", f"{scene}:duration={duration_s}")
        rate = int(usage.stdout.split("FPS:")[1].split()[0]) + 0.5  # it rounds down
        return usage, max(1, duration_s * rate)

    return Workload(run, printing(lambda driver: run(driver, 1)[0], "vkmark Score"))


def matrix_multiply() -> Workload:
    """The client checks the product."""
    def run(driver: Driver, repeats: int) -> tuple[Usage, float]:
        return driver.run(IN_ROOT, BUILD / "matmul-client", repeats), repeats

    return Workload(run, printing(lambda driver: run(driver, 1)[0], ""))


def workloads(folder: Path) -> dict[str, Workload]:
    return {
        **{f"compute, {name}": script((WORKLOADS / f"{name}.shader_test").read_text(), folder)
           for name in ("alu", "memory", "branchy")},
        "Vulkan, matrix multiply": matrix_multiply(),
        "terrain, 1920x1080": script(terrain(), folder),
        "glmark2, shading": glmark2("shading:shading=phong"),
        "glmark2, texture": glmark2("texture:texture-filter=mipmap"),
        "glmark2, effect2d": glmark2("effect2d:kernel=0,1,0;1,-4,1;0,1,0;"),
        "glmark2, jellyfish": glmark2("jellyfish", "Unknown"),
        "glmark2, refract": glmark2("refract", "Unknown"),
        "vkmark, blur": vkmark("effect2d:kernel=blur"),
    }


@dataclass(frozen=True)
class Cost:
    """Of each further frame or dispatch."""
    wall_s: float
    processor_s: float
    work: float


def extra_cost(workload: Workload, driver: Driver, length: int) -> Cost:
    (short, little), (long, much) = workload.run(driver, 1), workload.run(driver, 1 + length)
    work = max(much - little, 1)
    return Cost((long.wall_s - short.wall_s) / work, (long.processor_s - short.processor_s) / work,
                work)


def enough_length(workload: Workload, driver: Driver, processor_s: float) -> int:
    """So long that start-up's own spread does not show."""
    workload.run(driver, 1)  # fills the shader cache
    length = 1
    while True:
        cost = extra_cost(workload, driver, length)
        if cost.processor_s * cost.work > processor_s / 4:
            return math.ceil(length * processor_s / (cost.processor_s * cost.work))
        length *= 5


def side_by_side_s(workload: Workload, length: int) -> float:
    """What threads could gain on this machine: one-thread runs that share nothing, all at once."""
    with ThreadPoolExecutor(THREADS) as pool:
        costs = pool.map(lambda _: extra_cost(workload, model(1), length).wall_s, range(THREADS))
        return mean(costs) / THREADS


def compare(options: Options, workload: Workload) -> list[Figure]:
    if not options.brief:
        workload.check()
    lengths = {driver: enough_length(workload, driver, BRIEF_RUN_S if options.brief else LONG_RUN_S)
               for driver in (LLVMPIPE, model(THREADS))}

    def cost(driver: Driver) -> Cost:
        result = extra_cost(workload, driver, lengths.get(driver, lengths[model(THREADS)]))
        require(result.processor_s > 0 and (options.brief or result.wall_s > 0),
                "the machine is too busy")
        return result

    ours, peer = options.alternate(lambda: cost(model(THREADS)), lambda: cost(LLVMPIPE))
    work = Figure("processor time", [c.processor_s for c in ours], [c.processor_s for c in peer])
    if options.brief:
        return [work]

    together = [c.wall_s for c in ours]
    alone, copies = options.alternate(lambda: cost(model(1)).wall_s,
                                      lambda: side_by_side_s(workload, lengths[model(THREADS)]))
    return [Figure("time, ours / llvmpipe's", together, [c.wall_s for c in peer], WORKLOAD_GOAL),
            work, Figure(f"gain from {THREADS} threads", together, alone, fewer=True),
            Figure(f"from {THREADS} processes", copies, alone, fewer=True)]


def run(options: Options) -> Iterator[Row]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        known = workloads(Path(folder))
        for name in filter(options.wants, known):
            rows.append(compare(options, known[name]))
            yield Row(name, rows[-1])
    if len(rows) == len(known):
        goals = [None] if options.brief else MEAN_GOALS
        yield Row("geometric mean", [geometric_mean(*pair) for pair in zip(zip(*rows), goals)])
