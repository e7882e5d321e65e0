# SPDX-License-Identifier: MIT
"""Stock Mesa's counts on the model, divided by ours. These are not times on hardware."""
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import mesa
from frame import Figure, Options, Row, require
from harness import TOP
from scenes import on_agxkit

# Patches fill a grid of cells. Mixed levels are multiples of 2^-8, which both sides round alike.
SCRIPT = """[require]
GLSL >= 4.00
SIZE 256 256
[vertex shader]
void main() {}
[tessellation control shader]
layout(vertices = 1) out;
uniform float uniform_level;
float level(uint which)
{
    uint h = uint(gl_PrimitiveID) * 374761393u + which * 668265263u;
    h = (h ^ h >> 13) * 1274126177u;
    return uniform_level > 0.0 ? uniform_level : 1.0 + float((h >> 16) %% (63u * 256u)) / 256.0;
}
void main()
{
    gl_TessLevelOuter = float[](level(0u), level(1u), level(2u), level(3u));
    gl_TessLevelInner = float[](level(4u), level(5u));
}
[tessellation evaluation shader]
layout(%(domain)s) in;
out vec2 shade;
void main()
{
    vec2 cell = vec2(gl_PrimitiveID %% %(side)d, gl_PrimitiveID / %(side)d);
    gl_Position = vec4((cell + gl_TessCoord.xy) * 2.0 / %(side)d.0 - 1.0, 0, 1);
    shade = gl_TessCoord.xy * gl_TessCoord.xy;
}
[fragment shader]
in vec2 shade;
out vec4 colour;
void main() { colour = vec4(shade, 1, 1); }
[test]
patch parameter vertices 1
uniform float uniform_level %(level)d
draw arrays GL_PATCHES 0 %(patches)d
"""

# The terrain's own TES is mostly noise, which would measure the compilers.
BARE_TERRAIN_TES = """[tessellation evaluation shader]
#version 400
layout(quads, fractional_even_spacing) in;
uniform float eye_height;
in vec2 control[];
out vec3 ray, ground;
void main()
{
    ray = ground = gl_TessCoord + eye_height;
    gl_Position = vec4((control[0] + gl_TessCoord.xy) / 32.0, 0, 1);
}
"""

MIXED = 0
DRAWS = {1: (16, 512, 16384), 2: (512,), 3: (512,), 4: (16, 512, 16384), 16: (16, 512),
         64: (16, 512), MIXED: (16, 512)}
HEAP_SHARE = 0.65
PICTURES_AGREE = 0.995

# The dispatches of a tessellated draw, and how many at their start run the user's shaders.
DISPATCHES = {"mesa": (5, 2), "vdm": (2, 1), "prefix-sum": (4, 1)}


@dataclass(frozen=True)
class Workload:
    name: str
    script: str
    level: int
    patches: int = 0  # unless it is the terrain


@dataclass(frozen=True)
class Cost:
    instructions: int
    transactions: int
    longest_group: int
    stored_B: int
    tes: int


def workloads() -> Iterator[Workload]:
    for domain in ("triangles", "quads"):
        for level, draws in DRAWS.items():
            for patches in draws:
                side = 1 << patches.bit_length() // 2
                yield Workload(
                    f"{domain}, {patches} at {f'level {level}' if level else 'mixed levels'}",
                    SCRIPT % dict(domain=domain, level=level, patches=patches, side=side),
                    level, patches)
    terrain = (TOP / "examples/terrain.shader_test").read_text()
    bare = re.sub(r"(?s)\[tessellation evaluation.*?\n(?=\[)", BARE_TERRAIN_TES, terrain)
    yield Workload("terrain", bare[:bare.index("\ntolerance")], MIXED)


def cost(work: list[dict[str, int]], side: str, draws: int) -> Cost:
    each, shaders = DISPATCHES[side]
    compute = [entry for entry in work if str(entry["stage"]) == "compute"]

    # Mesa goes on to read the pixels back with dispatches.
    require(len(compute) >= each * draws, f"{side} ran too few dispatches")
    between = [entry for i, entry in enumerate(compute[:each * draws]) if i % each >= shaders]
    return Cost(sum(entry["instructions"] for entry in between),
                sum(entry["memory_transactions"] for entry in between),
                max(entry["longest_group"] for entry in between),
                sum(entry["stored_B"] for entry in between),
                sum(entry["instructions"] for entry in work if str(entry["stage"]) == "vertex"))


def compare(workload: Workload) -> Row:
    with tempfile.NamedTemporaryFile(suffix=".shader_test") as file:
        Path(file.name).write_text(workload.script)
        renders = {"mesa": mesa.on_asahi(file.name)} | {
            path: on_agxkit(file.name, "--tess-path", path) for path in ("vdm", "prefix-sum")}
    for side, render in renders.items():
        require(mesa.agreement(render.pixels, renders["mesa"].pixels) >= PICTURES_AGREE,
                f"{workload.name}: the picture from {side} is not Mesa's")
    peer, vdm, prefix_sum = (cost(render.work, side, workload.script.count("\ndraw "))
                             for side, render in renders.items())

    def instructions(ours: Cost) -> list[float]:
        return [ours.instructions + max(ours.tes - peer.tes, 0)]

    mixed = workload.level == MIXED
    vdm_goal = 3 if mixed else 10 if workload.level >= 16 and workload.patches == 512 else 1
    return Row(workload.name, [
        Figure("vdm", instructions(vdm), [peer.instructions], vdm_goal, fewer=True),
        Figure("prefix-sum", instructions(prefix_sum), [peer.instructions],
               2 if mixed else None, fewer=True),
        Figure("transactions", [vdm.transactions], [peer.transactions], fewer=True),
        Figure("longest group", [vdm.longest_group], [peer.longest_group],
               10 if workload.level == 64 else None, fewer=True),
        Figure("heap", [vdm.stored_B], [peer.stored_B],
               1 / HEAP_SHARE if mixed or workload.level >= 4 else None, fewer=True),
        Figure("TES", [vdm.tes], [peer.tes], fewer=True),
    ])


def run(options: Options) -> Iterator[Row]:
    return (compare(workload) for workload in workloads() if options.wants(workload.name))
