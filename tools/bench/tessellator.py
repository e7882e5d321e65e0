# SPDX-License-Identifier: MIT
"""Stock Mesa's counts and estimated times on the model, divided by ours. None is from hardware."""
import math
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

import mesa
import patches
from frame import Figure, Options, Row, geometric_mean, require
from patches import BARE, MOSAIC, Draw, seeded
from scenes import on_agxkit

PATHS = ("vdm", "prefix-sum")
HEAP_GOAL = 1 / 0.65
PICTURES_AGREE = 0.999

# Nobody has measured an Index List that follows another. These are the ends of what is plausible.
INDEX_LIST_NS = (5, 46)

# For whole frames: by estimated time, and nine tenths of that by instructions.
FRAME_GOAL, TERRAIN_FRAME_GOAL, MEAN_FRAME_GOAL = 1, 1.35, 2
BY_INSTRUCTIONS = 0.9

# A heap that has to grow makes the dispatches run twice.
AMPLE_HEAP_KIB = 256 << 10

# The heap also holds the TCS's records, which it may fill by half, and padding after the slots.
CONTROL_PADDING = 2
READ_AHEAD_B = 2304

# The dispatches of a tessellated draw, and how many at their start run the user's shaders.
DISPATCHES = {"mesa": (5, 2), "vdm": (2, 1), "prefix-sum": (4, 1)}

Work = list[dict[str, int]]
Goals = dict[str, float]
SIMILAR: Goals = {"vdm": 3}
MIXED: Goals = {"vdm": 6, "prefix-sum": 2, "heap": HEAP_GOAL}


@dataclass(frozen=True)
class Cost:
    instructions: int
    longest_group: int
    stored_B: int
    transactions: int = field(compare=False)  # they depend on where the heap's lines fall
    tes: int = field(compare=False)


def uniform_goals(count: int, level: int) -> Goals:
    goals: Goals = {"vdm": 10 if level >= 16 and count == 512 else 1}
    if level >= 4:
        goals["heap"] = HEAP_GOAL
    if level == 64:
        goals["longest group"] = 10
    return goals


def workloads() -> Iterator[tuple[Draw, Goals]]:
    counts = {1: (16, 512, 16384), 2: (512,), 3: (512,), 4: (16, 512, 16384), 16: (16, 512),
              64: (16, 512)}
    for domain in ("triangles", "quads"):
        for level in counts:
            for count in counts[level]:
                yield seeded(domain, count, level, level), uniform_goals(count, level)
        for count in (16, 512):
            yield seeded(domain, count, 1, 64), MIXED

        # Patches that are alike but not equal keep Mesa's lanes balanced.
        for lowest, highest, spacing in [(4, 6, "fractional_even"), (6, 12, "equal"),
                                         (10, 14, "equal"), (9, 15, "fractional_odd"),
                                         (56, 64, "fractional_even")]:
            yield seeded(domain, 512, lowest, highest, spacing), SIMILAR
    yield seeded("isolines", 512, 1, 64), {"vdm": MIXED["vdm"]}
    yield seeded("isolines", 512, 13, 16), SIMILAR
    yield patches.terrain(), {**MIXED, "frame": TERRAIN_FRAME_GOAL}


def cost(work: Work, side: str, script: str) -> Cost:
    each, shaders = DISPATCHES[side]
    draws = script.count("\ndraw ")

    # After the draws, Mesa reads the pixels back with dispatches.
    compute = list(takewhile(lambda entry: str(entry["stage"]) == "compute", work))
    extra = len(compute) - each * draws
    require(extra == 0 if side == "mesa" else extra >= 0, f"{side} ran {len(compute)} dispatches")
    between = [entry for i, entry in enumerate(compute) if i % each >= shaders or i >= each * draws]
    return Cost(sum(entry["instructions"] for entry in between),
                max(entry["longest_group"] for entry in between),
                sum(entry["stored_B"] for entry in between),
                sum(entry["memory_transactions"] for entry in between),
                sum(entry["instructions"] for entry in work if str(entry["stage"]) == "vertex"))


def render(side: str, script: str, heap_KiB: int = AMPLE_HEAP_KIB,
           index_list_ns: int = max(INDEX_LIST_NS)) -> mesa.Render:
    """`side` is mesa, one of our paths, or default."""
    figure = "--cost", f"index_list_ns={index_list_ns}"
    path = ["--tess-path", side] * (side != "default")
    with tempfile.NamedTemporaryFile(suffix=".shader_test") as file:
        Path(file.name).write_text(script)
        return (mesa.on_asahi(file.name, *figure) if side == "mesa" else
                on_agxkit(file.name, *path, "--heap", heap_KiB, *figure))


def check_pictures(name: str, script: str, renders: dict[str, mesa.Render],
                   costs: dict[str, Cost]) -> None:
    require(renders["mesa"].pixels.std() > 10, f"{name}: the picture is blank")
    for side, done in renders.items():
        require(mesa.agreement(done.pixels, renders["mesa"].pixels) >= PICTURES_AGREE,
                f"{name}: the picture from {side} is not Mesa's")
        require(cost(done.work, side, script) == costs[side],
                f"{name}: {side} did other work for the picture than was counted")


def check_heap(script: str, work: Work, tessellator_B: int) -> None:
    """Bytes stored stand for heap used, so the draw must fit in them and in what else is there."""
    all_B = sum(entry["stored_B"] for entry in work if str(entry["stage"]) == "compute")
    other_B = CONTROL_PADDING * (all_B - tessellator_B) + READ_AHEAD_B * script.count("\ndraw ")
    tight = render("vdm", script, math.ceil((tessellator_B + other_B) / 1024)).work
    require(sum(entry["stored_B"] for entry in tight if str(entry["stage"]) == "compute") == all_B,
            "the draw was split, for lack of heap")


def figures(costs: dict[str, Cost], goals: Goals) -> Sequence[Figure]:
    peer, vdm = costs["mesa"], costs["vdm"]
    pairs = {path: (costs[path].instructions + max(costs[path].tes - peer.tes, 0),
                    peer.instructions) for path in PATHS}
    pairs |= {"transactions": (vdm.transactions, peer.transactions),
              "longest group": (vdm.longest_group, peer.longest_group),
              "heap": (vdm.stored_B, peer.stored_B), "TES": (vdm.tes, peer.tes)}
    return [Figure(metric, [ours], [theirs], goals.get(metric), fewer=True)
            for metric, (ours, theirs) in pairs.items()]


def whole_frame(done: mesa.Render) -> tuple[int, int]:
    """Its estimated time and instructions, without what sets a context up or reads the pixels."""
    first = done.work[0]["submit"]
    last = next(entry["submit"] for entry in done.work if entry["stage"] == "vertex")
    return (sum(submit["estimated_ns"] for submit in done.submits[first - 1:last]),
            sum(entry["instructions"] for entry in done.work if entry["submit"] <= last))


def frame_figures(script: str, peer: mesa.Render, goal: float) -> list[Figure]:
    """Mesa changes state before each Index List, so its time is the same at both ends."""
    peer_ns, peer_instructions = whole_frame(peer)
    ours = {ns: whole_frame(render("default", script, AMPLE_HEAP_KIB, ns)) for ns in INDEX_LIST_NS}
    return [*(Figure(f"frame at {ns} ns", [ours[ns][0]], [peer_ns], goal, fewer=True)
              for ns in INDEX_LIST_NS),
            Figure("frame's instructions", [ours[max(INDEX_LIST_NS)][1]], [peer_instructions],
                   BY_INSTRUCTIONS * goal, fewer=True)]


def other_frames(renders: dict[str, mesa.Render]) -> list[Figure]:
    """The other path's, and ours with dispatches that take no time, which no tessellator beats."""
    peer_ns, vdm_ns, prefix_sum_ns = (whole_frame(renders[side])[0] for side in DISPATCHES)
    dispatches_ns = sum(entry["estimated_ns"] for entry in renders["vdm"].work
                        if entry["stage"] == "compute")
    return [Figure("frame by prefix-sum", [prefix_sum_ns], [peer_ns], fewer=True),
            Figure("frame's limit", [vdm_ns - dispatches_ns], [peer_ns], fewer=True)]


def compare(name: str, counted: str, pictured: str, goals: Goals, is_scene: bool = False) -> Row:
    """The frame is that of `pictured`, unless `counted` is a scene of its own."""
    counts = {side: render(side, counted) for side in DISPATCHES}
    pictures = {side: render(side, pictured) for side in DISPATCHES}
    costs = {side: cost(counts[side].work, side, counted) for side in DISPATCHES}
    check_pictures(name, pictured, pictures, costs)
    check_heap(counted, counts["vdm"].work, costs["vdm"].stored_B)
    script, renders = (counted, counts) if is_scene else (pictured, pictures)
    return Row(name, [*figures(costs, goals),
                      *frame_figures(script, renders["mesa"], goals.get("frame", FRAME_GOAL)),
                      *other_frames(renders)])


def mean_frame(rows: Sequence[Row]) -> Row:
    goals = {f"frame at {ns} ns": MEAN_FRAME_GOAL for ns in INDEX_LIST_NS} | \
        {"frame's instructions": BY_INSTRUCTIONS * MEAN_FRAME_GOAL}
    return Row("geometric mean", [geometric_mean(column, goals.get(column[0].metric))
                                  for column in zip(*(row.figures for row in rows))
                                  if column[0].metric.startswith("frame")])


def measure(options: Options) -> Iterator[Row]:
    for draw, goals in workloads():
        if options.wants(draw.name):
            yield compare(draw.name, draw.script(BARE), draw.script(MOSAIC), goals)
    if options.wants(name := "terrain, with its own TES"):
        yield compare(name, patches.terrain_script(), patches.terrain().script(MOSAIC),
                      {"frame": TERRAIN_FRAME_GOAL}, is_scene=True)


def run(options: Options) -> Iterator[Row]:
    rows = []
    for row in measure(options):
        rows.append(row)
        yield row
    if not options.words:
        yield mean_frame(rows)
