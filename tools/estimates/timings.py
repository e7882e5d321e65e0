# SPDX-License-Identifier: MIT
"""Times that others measured on real GPUs, in microseconds. docs/cost.md names the sources.

The split was fixed before the cost model existed. Never tune a figure or a formula on HELD_OUT.
"""
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import kernels
from kernels import FULL_BARRIER, NO_WAIT, launches
from passes import (DISCARDING, SMOOTH, WRITING_DEPTH, Triangle, grid, layers, scene, shards, wedge,
                    wedges)


@dataclass(frozen=True)
class Timing:
    name: str
    source: str
    chip: str
    measured_us: float
    script: Callable[[int], str]  # of a size, such as a loop's trips
    on_mesa: bool = False

    # The real size may be too much for the model. A line through two smaller ones then reaches it.
    size: int = 1
    trial_sizes: tuple[int, int] | None = None


def dispatch(name: str, us: float, code: Callable[[int], list[str]], threads: int, workgroup: int,
             trips: int, halves: int = 64) -> Timing:
    name += f", {threads} threads in {workgroup}s" + f", {halves} halves" * (halves > 64)
    return Timing(name, "PS dispatch", "G14C", us,
                  lambda n: launches(code(n), threads, workgroup, halves=halves),
                  size=trips, trial_sizes=(2, 4) if threads > 1 << 17 else (8, 16))


def empty(us: float, threads: int, workgroup: int) -> Timing:
    return Timing(f"empty, {threads} threads in {workgroup}s", "PS dispatch", "G14C", us,
                  lambda n: launches(["mov_imm32 r2, 7"], n, workgroup),
                  size=threads, trial_sizes=(38 << 13, 38 << 14))


def stream(us: float, threads: int, trips: int) -> Timing:
    trip_B = threads * kernels.CHAINS * 4
    least = -(-(24 << 20) // trip_B)  # well past the caches
    return Timing(f"streaming {trips * trip_B >> 20} MiB, {threads} threads", "PS dispatch", "G14C",
                  us, lambda n: launches(kernels.streaming(threads, n), threads, 256,
                                         data_B=n * trip_B),
                  size=trips, trial_sizes=(least, least + least // 4))


def chain(us: float, workgroups: int, trips: int, shared: bool, flush: int) -> Timing:
    """1,000 dispatches, which all change the same words or each their own."""
    threads = 64 * workgroups
    sizes = ((100, 200) if workgroups == 1 else (6, 12) if workgroups == 64 else (1, 2)) \
        if trips else (300, 400) if workgroups < 512 else (40, 60)
    return Timing(f"1,000 dispatches of {workgroups} workgroups, {trips} trips, "
                  f"{'shared' if shared else 'own'} data, barrier {flush:#x}",
                  "GI chaintest", "G13G", us,
                  lambda n: launches(kernels.congruential(trips, True), threads, 64,
                                     halves=16, count=n, flush=flush, data_B=4 * threads,
                                     stride_B=0 if shared else 4 * threads),
                  size=1000, trial_sizes=sizes)


def overlap(us: float, source: str, chip: str, count: int, workgroups: int, trips: int,
            flush: int) -> Timing:
    return Timing(f"{count} dispatches of {workgroups} workgroups, {trips} trips, "
                  f"barrier {flush:#x}", f"{source} cstest", chip, us,
                  lambda n: launches(kernels.congruential(n, False), 32 * workgroups, 32,
                                     halves=16, count=count, flush=flush, data_B=128 * workgroups),
                  size=trips, trial_sizes=(500, 1000) if workgroups == 1 else (100, 150))


def render(name: str, vertex_us: float, fragment_us: float, width: int, height: int,
           triangles: list[Triangle], *shader: str | int, **state: Any) -> Timing:
    """The time of a pass is that of both its halves."""
    return Timing(f"{width}x{height}, {name}", "PS render", "G14C", vertex_us + fragment_us,
                  lambda _: scene(width, height, triangles, *shader, **state), on_mesa=True)


def cover(vertex_us: float, fragment_us: float, side: int, trips: int, count: int = 1,
          **state: Any) -> Timing:
    name = f"{count} layers, {trips} trips" + "".join(f", {key}" for key in state)
    return render(name, vertex_us, fragment_us, side, side, layers(side, side, count), trips,
                  **state)


FMA = partial(kernels.arithmetic, "ffma {0}, {0}, 0.5, 0.125", 8)
FMA_REGISTERS = partial(kernels.arithmetic, "ffma {0}, {0}, r13, r14", 8)
DEPENDENT_ADD = partial(kernels.arithmetic, "iadd {0}, {0}, 1", 1)
RSQRT = partial(kernels.arithmetic, "rsqrt {0}, {0}", 8)
SHARDS = shards(256, 256, 400, 20)
SPECK: list[Triangle] = [[(1, 1, 0.5), (3, 1, 0.5), (1, 3, 0.5)]]

FITTED = [
    empty(67.0, 1 << 22, 256), empty(195.2, 1 << 24, 256), empty(181.0, 1 << 24, 1024),
    empty(688.4, 1 << 24, 64), empty(682.4, 1 << 23, 32),
    *(dispatch(f"branch taken by {lanes} lanes", us, partial(kernels.branches, lanes), 155648,
               256, 600)
      for lanes, us in [(0, 685.5), (8, 1670.7), (32, 1139.1)]),
    chain(2954, 1, 0, True, FULL_BARRIER), chain(99, 1, 0, False, NO_WAIT),
    chain(31120, 1, 1000, True, FULL_BARRIER), chain(448, 1, 1000, False, NO_WAIT),
    overlap(2990, "GI", "G13G", 64, 1, 100000, NO_WAIT),
    overlap(9339, "GI", "G13G", 256, 1, 100000, NO_WAIT),
    overlap(2891, "GB", "G13C", 64, 1, 100000, NO_WAIT),
    overlap(37180, "GB", "G13C", 64, 1, 100000, 0x1f),
    overlap(188447, "GB", "G13C", 64, 1, 100000, FULL_BARRIER),

    cover(6.792, 7.250, 32, 24), cover(6.792, 9.750, 128, 24), cover(6.709, 14.417, 192, 24),
    cover(6.708, 9.750, 256, 24), cover(7.250, 19.791, 384, 24), cover(6.959, 30.709, 512, 32),
    cover(7.125, 59.291, 512, 32, 2, blend="alpha"),
    render("1 layer", 6.625, 4.625, 200, 150, layers(200, 150)),
    render("64 layers", 7.625, 9.500, 200, 150, layers(200, 150, 64)),
    render("16 layers", 8.042, 6.750, 512, 512, layers(512, 512, 16)),
    render("2 triangles", 7.083, 6.875, 512, 512, grid(512, 1)),
    render("grid of 968", 9.666, 6.666, 512, 512, grid(512, 22)),
    render("grid of 4,050", 9.458, 7.375, 512, 512, grid(512, 45)),
    render("128 draws", 11.667, 4.041, 256, 256, wedges(256, 256, 128, 6), depth=True, draws=128),
    render("512 draws", 30.375, 4.417, 256, 256, wedges(256, 256, 512, 6), depth=True, draws=512),
    render("256 of 8 pixels", 7.833, 6.291, 512, 512, wedges(512, 512, 256, 8), depth=True),
    render("256 of 128 pixels", 8.833, 7.625, 512, 512, wedges(512, 512, 256, 128), depth=True),
    render("1,000 of 4 pixels", 10.667, 6.542, 512, 512, wedges(512, 512, 1000, 4), depth=True),
    render("10,000 of 4 pixels", 12.375, 15.667, 512, 512, wedges(512, 512, 10000, 4), depth=True),
    render("1,024 instances", 11.084, 5.917, 512, 512, [wedge(10, 10, 32)], instances=1024),
    render("512 instances", 10.708, 3.958, 256, 256, SPECK, instances=512),
    render("512 instances, 1 trip", 13.958, 4.667, 256, 256, SPECK, 1, instances=512),
    render("2,048 instances", 10.500, 3.834, 256, 256, SPECK, instances=2048),
]

HELD_OUT = [
    dispatch("FMAs", 1448.5, FMA, 1216, 32, 20000), dispatch("FMAs", 670.2, FMA, 4864, 128, 6000),
    dispatch("FMAs", 504.0, FMA, 38912, 256, 1000),
    dispatch("FMAs", 3281.5, FMA, 155648, 256, 2000),
    dispatch("FMAs", 3845.3, FMA, 155648, 1024, 2000),
    dispatch("FMAs", 3089.6, FMA, 155648, 256, 2000, 128),
    dispatch("FMAs", 3327.5, FMA, 155648, 256, 2000, 192),
    dispatch("FMAs", 4172.8, FMA, 1 << 20, 256, 400),
    dispatch("dependent adds", 2349.9, DEPENDENT_ADD, 1216, 32, 20000),
    dispatch("dependent adds", 1167.2, DEPENDENT_ADD, 9728, 256, 6000),
    dispatch("dependent adds", 1576.3, DEPENDENT_ADD, 38912, 256, 3000),
    dispatch("dependent adds", 1577.5, DEPENDENT_ADD, 155648, 256, 1000),
    dispatch("rsqrt", 2201.4, RSQRT, 4864, 128, 3000),
    dispatch("rsqrt", 2203.7, RSQRT, 38912, 256, 600),
    dispatch("rsqrt", 2349.8, RSQRT, 155648, 256, 200),
    dispatch("FMAs of three registers", 2247.1, FMA_REGISTERS, 38912, 256, 1500),
    dispatch("FMAs of three registers", 2050.5, FMA_REGISTERS, 155648, 256, 400),
    stream(220.6, 38912, 54), stream(498.6, 155648, 34), stream(735.9, 155648, 50),

    chain(3436, 64, 0, True, FULL_BARRIER), chain(4243, 64, 0, False, FULL_BARRIER),
    chain(967, 64, 0, False, NO_WAIT), chain(5919, 512, 0, True, FULL_BARRIER),
    chain(9838, 512, 0, False, FULL_BARRIER), chain(5558, 512, 0, False, NO_WAIT),
    chain(32661, 64, 1000, True, FULL_BARRIER), chain(33361, 64, 1000, False, FULL_BARRIER),
    chain(19761, 64, 1000, False, NO_WAIT), chain(173789, 512, 1000, True, FULL_BARRIER),
    chain(171380, 512, 1000, False, FULL_BARRIER), chain(157695, 512, 1000, False, NO_WAIT),
    overlap(1308, "GI", "G13G", 64, 128, 1000, NO_WAIT),

    render("400 shards, depth", 9.000, 4.750, 256, 256, SHARDS, SMOOTH, depth=True),
    render("400 shards, blend", 9.209, 4.708, 256, 256, SHARDS, SMOOTH, blend="add"),
    cover(7.583, 106.500, 768, 64), cover(7.125, 154.792, 384, 256),
    cover(10.292, 110.584, 1536, 16), cover(7.042, 110.542, 600, 100),
    cover(7.209, 36.916, 384, 16, 3, blend="add"), cover(7.292, 14.625, 384, 16, 3, depth=True),
    cover(7.292, 68.791, 384, 16, 6, blend="add"), cover(7.167, 14.708, 384, 16, 6, depth=True),
    render("discard", 7.083, 7.584, 512, 512, layers(512, 512), DISCARDING),
    render("written depth", 7.250, 7.750, 512, 512, layers(512, 512), WRITING_DEPTH, depth=True),
    render("666 shards", 9.708, 5.458, 320, 240, shards(320, 240, 666, 6), 4, depth=True),
    render("6,666 shards", 11.584, 15.084, 320, 240, shards(320, 240, 6666, 6), 4, depth=True),
    render("512 instances", 13.959, 6.250, 300, 200, [[(5, 5, 0.5), (30, 8, 0.5), (8, 40, 0.5)]], 8,
           instances=512),
    render("64 draws", 9.750, 6.958, 256, 256,
           [[(4 * i, 0, 0.5), (4 * i + 60, 100, 0.5), (4 * i, 200, 0.5)] for i in range(64)], 8,
           depth=True, draws=64),
]
