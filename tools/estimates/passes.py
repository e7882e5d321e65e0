# SPDX-License-Identifier: MIT
"""Render passes that others have timed, as scripts for Mesa, written from their accounts.

Where the originals placed triangles at random, these are drawn from the same distribution.
"""
import random
from collections.abc import Sequence

Corner = tuple[float, float, float]  # x and y in pixels, and depth
Triangle = Sequence[Corner]

SCRIPT = """[require]
GLSL >= 3.30
SIZE {width} {height}
{buffers}
[vertex shader]
in vec4 place, tint;
uniform float step_x;
out vec4 colour;
void main()
{{
    colour = tint;
    gl_Position = place + vec4(step_x * float(gl_InstanceID), 0, 0, 0);
}}
[fragment shader]
#extension GL_EXT_shader_framebuffer_fetch : require
in vec4 colour;
uniform int trips;
{access} vec4 pixel;
void main() {{ vec4 result; {body} pixel = {blend}; }}
[vertex data]
place/float/vec4{tint}
{vertices}
[test]
uniform float step_x 0.05
{commands}
"""

CONSTANT = "result = vec4(0.25, 0.5, 0.75, 1);"
SMOOTH = "result = colour;"
DISCARDING = "if (colour.r < 0.5) discard; result = colour;"
WRITING_DEPTH = "result = colour; gl_FragDepth = colour.g;"
LOOPING = ("result = colour; int count = trips; "
           "for (int i = 0; i < count; i++) result = result * result * 0.5 + 0.25;")

# shader_runner cannot turn blending on. On this GPU, Mesa would add the same code to the shader.
BLENDS = {"": "result", "add": "clamp(result, 0.0, 1.0) + pixel",
          "alpha": "mix(pixel, clamp(result, 0.0, 1.0), clamp(result.a, 0.0, 1.0))"}


def scene(width: int, height: int, triangles: Sequence[Triangle], shader: str | int = CONSTANT, *,
          depth: bool = False, blend: str = "", instances: int = 1, draws: int = 1) -> str:
    """A number for `shader` is that of the looping shader's trips."""
    has_tint = shader != CONSTANT
    each = 3 * len(triangles) // draws
    commands = [*[f"uniform int trips {shader}"] * isinstance(shader, int),
                *["enable GL_DEPTH_TEST"] * depth,
                "clear color 0 0 0 1", *["clear depth 1"] * depth, "clear",
                *(f"draw arrays instanced GL_TRIANGLES {i * each} {each} {instances}"
                  for i in range(draws))]
    return SCRIPT.format(
        width=width, height=height, buffers="depthbuffer" * depth,
        access="inout" if blend else "out", blend=BLENDS[blend],
        body=LOOPING if isinstance(shader, int) else shader, tint=" tint/float/vec4" * has_tint,
        vertices="\n".join(f"{2 * x / width - 1:.7f} {2 * y / height - 1:.7f} {z:.5f} 1" +
                           " 0.7 0.2 0.3 0.5" * has_tint
                           for corners in triangles for x, y, z in corners),
        commands="\n".join(commands))


def box(x: float, y: float, width: float, height: float, z: float = 0.5) -> list[Triangle]:
    right, top = x + width, y + height
    return [[(x, y, z), (right, y, z), (x, top, z)], [(right, y, z), (right, top, z), (x, top, z)]]


def layers(width: int, height: int, count: int = 1) -> list[Triangle]:
    """Each is in front of the last."""
    return [half for i in range(count) for half in box(0, 0, width, height, 0.9 - 0.8 * i / count)]


def grid(side: int, cells: int) -> list[Triangle]:
    step = side / cells
    return [half for y in range(cells) for x in range(cells)
            for half in box(x * step, y * step, step, step)]


def wedge(x: float, y: float, size: float, z: Sequence[float] = (0.5,) * 3) -> Triangle:
    return [(x, y, z[0]), (x + size, y + 0.3 * size, z[1]), (x + 0.2 * size, y + size, z[2])]


def wedges(width: int, height: int, count: int, size: float) -> list[Triangle]:
    dice = random.Random(1)
    return [wedge(dice.uniform(0, width - size), dice.uniform(0, height - size), size,
                  [dice.random() for _ in range(3)]) for _ in range(count)]


def shards(width: int, height: int, count: int, reach: float) -> list[Triangle]:
    """Two corners of each lie within `reach` of the first."""
    dice = random.Random(1)
    starts = [(dice.uniform(0, width), dice.uniform(0, height)) for _ in range(count)]
    return [[(x + dice.uniform(-r, r), y + dice.uniform(-r, r), dice.random())
             for r in (0, reach, reach)] for x, y in starts]
