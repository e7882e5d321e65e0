"""Counts what our tessellator and stock Mesa's issue on the model.

    bench_tessellator.py [--json] [WORD...]

Words choose the workloads whose names have them all.
"""
import json
import sys
import tempfile
from pathlib import Path

import mesa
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

# The dispatches of a tessellated draw, and how many at their start run the user's shaders.
MESA, VDM, PREFIX_SUM = (5, 2), (2, 1), (4, 1)


def workloads():
    for domain in ("triangles", "quads"):
        for level in (1, 4, 16, 64, 0):
            for patches, side in [(16, 4), (512, 32), (16384, 128)][:3 if level in (1, 4) else 2]:
                yield (f"{domain}, {patches} at {f'level {level}' if level else 'mixed levels'}",
                       SCRIPT % dict(domain=domain, level=level, patches=patches, side=side))
    yield "terrain", (TOP / "examples/terrain.shader_test").read_text()


def cost(render, dispatches, draws):
    """Of all that runs between the TCS and the TES."""
    each, shaders = dispatches
    compute = [entry for entry in render.work if entry["stage"] == "compute"]
    assert len(compute) >= each * draws  # Mesa goes on to read the pixels back with dispatches
    between = [entry for i, entry in enumerate(compute[:each * draws]) if i % each >= shaders]
    return {
        "instructions": sum(entry["instructions"] for entry in between),
        "transactions": sum(entry["memory_transactions"] for entry in between),
        "longest_group": max(entry["longest_group"] for entry in between),
        "registers": max(entry["registers"] for entry in between),
        "tes": sum(entry["instructions"] for entry in render.work if entry["stage"] == "vertex"),
    }


def measure(text):
    draws = text.count("\ndraw ")
    with tempfile.NamedTemporaryFile("w", suffix=".shader_test") as file:
        Path(file.name).write_text(text)
        theirs = mesa.on_asahi(file.name)
        costs = {"mesa": cost(theirs, MESA, draws)}
        for path, dispatches in (("vdm", VDM), ("prefix-sum", PREFIX_SUM)):
            ours = on_agxkit(file.name, "--tess-path", path)
            assert mesa.agreement(ours.pixels, theirs.pixels) >= 0.995
            costs[path] = cost(ours, dispatches, draws)
    return costs


def ratio(costs, path, what):
    """Mesa's count over ours."""
    return costs["mesa"][what] / costs[path][what]


def main(words):
    chosen = {name: text for name, text in workloads()
              if all(word in name.replace(",", "").split() for word in words if word != "--json")}
    if "--json" in words:
        json.dump({name: measure(text) for name, text in chosen.items()}, sys.stdout, indent=1)
        return
    print("| workload | Mesa's instructions | vdm | prefix-sum | transactions | longest | TES |\n"
          "|---|--:|--:|--:|--:|--:|--:|")
    for name, text in chosen.items():
        costs = measure(text)
        ratios = [ratio(costs, "vdm", "instructions"), ratio(costs, "prefix-sum", "instructions"),
                  *(ratio(costs, "vdm", what) for what in ("transactions", "longest_group", "tes"))]
        print(f"| {name} | {costs['mesa']['instructions']:,} | " +
              " | ".join(f"{value:.1f}" for value in ratios) + " |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
