# SPDX-License-Identifier: MIT
"""What a job ten times as large costs, in processor time and peak memory, less start-up."""
import statistics
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from capture_jobs import CAPTURE_JOBS
from frame import Figure, Options, Row, Usage, measure, require
from paths import AGXKIT, BUILD, TOP
from patches import MOSAIC, seeded
from shapes import SHAPES, Shader

GROWTH = 10
GOAL = 12
DEMO_LIMIT_B = 256 << 20
UNTOUCHED_MIB = 8192
UNTOUCHED_GOAL = 1.1

# A small shader takes about as long as start-up, and one short run can miss the disturbances that a
# long one cannot. So a sample is the mean of as many runs as fill this time.
SAMPLE_S = 0.5

# The peak size of one job varies by less than this from run to run.
NOISE_B = 1 << 20


def run_script(*args: str | Path) -> Usage:
    return measure(AGXKIT, "run", "--device", "model", "--timeout", 0, *args)


def draw(level: int, patches: int) -> Usage:
    """The probe finds one of the last patches."""
    probe = "tolerance 1 1 1 0\nrelative probe rgba (0.999, 0.999) (0, 0, 0, 1)\n"
    with tempfile.NamedTemporaryFile(suffix=".shader_test") as file:
        Path(file.name).write_text(seeded("quads", patches, level, level).script(MOSAIC) + probe)
        return run_script(file.name)


def client(workload: str, count: int) -> Usage:
    return measure(BUILD / "scaling-client", workload, count, under=(AGXKIT, "sim", "--"))


@cache
def spirv_of(shape: Callable[[int], Shader], size: int) -> bytes:
    with tempfile.NamedTemporaryFile(suffix=".spv") as file:
        shape(size).write_spirv(Path(file.name))
        return Path(file.name).read_bytes()


def dispatch(shape: Callable[[int], Shader], size: int) -> Usage:
    """Compiles and runs a shader with libagxkit, which leaves glslang's costs out."""
    shader = shape(size)
    with tempfile.NamedTemporaryFile(suffix=".spv") as file:
        Path(file.name).write_bytes(spirv_of(shape, size))
        runs: list[Usage] = []
        while sum(run.processor_s for run in runs) < SAMPLE_S:
            runs.append(measure(BUILD / "shader-client", file.name, *shader.inputs,
                                under=(AGXKIT, "sim", "--")))
    usage = replace(runs[0], processor_s=statistics.mean(run.processor_s for run in runs))
    require(list(map(int, usage.stdout.split())) == shader.outputs,
            f"{shape.__name__}({size}) gives a wrong result")
    return usage


# The size of the small job, and how to run one.
JOBS: dict[str, tuple[int, Callable[[int], Usage]]] = {
    "patches at level 1": (100000, partial(draw, 1)),
    "patches at level 4": (10000, partial(draw, 4)),
    "submits, each awaited": (5000, partial(client, "awaited")),
    "submits, all queued": (10000, partial(client, "queued")),
    "buffers": (2000, partial(client, "buffers")),
    "mappings of one buffer": (20000, partial(client, "mappings")),
    **CAPTURE_JOBS,
    **{f"{what} in a shader": (size // GROWTH, partial(dispatch, shape))
       for what, (size, shape) in SHAPES.items()},
}


def memory(ours: list[Usage], peer_B: list[int], goal: float) -> Figure:
    return Figure("memory", [usage.peak_B for usage in ours], peer_B, goal)


def growth(options: Options, job: Callable[[int], Usage], count: int) -> list[Figure]:
    """Start-up is what a job of size 1 costs."""
    least = [job(1) for _ in range(options.rounds)]
    start_s = statistics.median(usage.processor_s for usage in least)
    start_B = statistics.median(usage.peak_B for usage in least)
    sides = options.alternate(partial(job, GROWTH * count), partial(job, count))
    large_s, small_s = ([usage.processor_s - start_s for usage in side] for side in sides)
    large_B, small_B = ([max(usage.peak_B - start_B, NOISE_B) for usage in side] for side in sides)
    require(min(small_s) > 0, "the small job is lost in start-up")
    return [Figure("time", large_s, small_s, GOAL), Figure("memory", large_B, small_B, GOAL)]


def run(options: Options) -> Iterator[Row]:
    for what, (count, job) in JOBS.items():
        if options.wants(name := f"{GROWTH * count:,} against {count:,} {what}"):
            yield Row(name, growth(options, job, count))

    if options.wants(name := f"the demo against {DEMO_LIMIT_B >> 20} MiB"):
        demos = [run_script(TOP / "examples/terrain.shader_test", "--png", "/dev/null")
                 for _ in range(options.rounds)]
        yield Row(name, [memory(demos, [DEMO_LIMIT_B] * len(demos), 1)])

    if options.wants(name := f"an untouched buffer of {UNTOUCHED_MIB:,} MiB against one of 1"):
        large, small = options.alternate(partial(client, "untouched", UNTOUCHED_MIB),
                                         partial(client, "untouched", 1))
        yield Row(name, [memory(large, [usage.peak_B for usage in small], UNTOUCHED_GOAL)])
